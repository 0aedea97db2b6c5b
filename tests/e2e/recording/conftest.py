from functools import cache

import pytest

from support.connectors import WITH_TOOLKIT, build
from support.recordings import SOURCES, Session


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """built(name, *options): that program of tests/record, compiled once."""

    @cache
    def compile_once(name, *options, compiler="cc"):
        linking = WITH_TOOLKIT if name == "marked_job" else ("-pthread",)
        output = tmp_path_factory.mktemp("built") / name
        return build(output, compiler, SOURCES / f"{name}.c", *(options or ("-O2", "-g")), *linking)

    return compile_once


@pytest.fixture
def record(tmp_path):
    """record(*arguments): a Session, which ends with the test."""
    sessions = []

    def start(*words, folder=None, **options):
        sessions.append(
            Session(folder or tmp_path / f"recording-{len(sessions)}", words, **options)
        )
        return sessions[-1]

    yield start
    for session in sessions:
        session.kill()
