import pytest

from support.connectors import SOURCES, build


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For the programs that a file's tests share."""
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="session")
def private_loader(tmp_path_factory):
    return build(tmp_path_factory.mktemp("loader") / "private", "cc", SOURCES / "private.c", "-ldl")
