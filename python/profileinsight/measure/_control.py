"""Settings, pauses and output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .._library import check, decode, encode, listed
from ..errors import ArgumentError
from . import _api as api
from ._components import Components, joined

_PREFIX = "PROFILEINSIGHT_"


def settings() -> dict[str, str]:
    """The values in force, by the names that `configure()` takes."""
    names = (setting.contents.name for setting in listed(api.library.pi_setting_at))
    return {
        decode(name).removeprefix(_PREFIX).lower(): decode(api.library.pi_setting_get(name))
        for name in names
    }


def configure(**values: int | float | os.PathLike[str] | Components) -> None:
    """Override PROFILEINSIGHT_* before the first region: `configure(mode="flat", output="out")`."""
    for name, value in values.items():
        if isinstance(value, int | float):
            text = encode(str(int(value) if isinstance(value, bool) else value))
        else:
            text = joined(os.fspath(value) if isinstance(value, os.PathLike) else value) or b""
        check(api.library, api.library.pi_setting_set(encode(_PREFIX + name.upper()), text))


def pause() -> None:
    """Record no region that begins before `resume()`, in any thread. Pauses nest."""
    api.library.pi_measure_pause()


def resume() -> None:
    api.library.pi_measure_resume()


@contextmanager
def paused() -> Iterator[None]:
    """Both of those, around a block."""
    pause()
    try:
        yield
    finally:
        resume()


def snapshot() -> None:
    """Write the files of the `output` folder now."""
    check(api.library, api.library.pi_measure_snapshot())


def finish() -> None:
    """Do now what happens at exit: report, write the files, and switch off for good."""
    api.library.pi_measure_finish()


def set_rank(rank: int, rank_count: int) -> None:
    """Needed only where the launcher sets none of the usual variables."""
    if not 0 <= rank < rank_count < 2**31:
        raise ArgumentError(f"there is no rank {rank} among {rank_count}")
    api.library.pi_measure_set_rank(rank, rank_count)
