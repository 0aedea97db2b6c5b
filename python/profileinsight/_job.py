"""A job's profiles and the options to read them with, as the C library takes them."""

import builtins
import ctypes
import operator
import os
import pathlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypedDict

from . import _analyze_api as api
from ._library import Owned, check, encode, encode_path
from .errors import ArgumentError

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]


class Options(TypedDict, total=False):
    """Those of every command that reads a profile. None is the default of each."""

    steps: int | builtins.range | str | None
    range: str | None
    run: int | None
    rank: int | None
    device: int | None
    step_time: float | None  # Seconds.
    gpu: str | None
    peak_tflops: float | None
    peak_bandwidth: float | None  # GB/s.
    threads: int | None
    max_memory: int | None  # Bytes.
    progress: Callable[[int, int], object] | None  # Bytes read, and their total or 0.


def span(name: str, value: int | range | str) -> str:
    """As the commands write one number or several in a row."""
    if not isinstance(value, range):
        return str(value)
    if value.step != 1 or not value:
        raise ArgumentError(f"{name} takes consecutive numbers, not {value!r}")
    return f"{value[0]}-{value[-1]}"


def _whole(name: str, value: int, least: int) -> int:
    """ctypes would silently wrap a number that does not fit."""
    if not least <= operator.index(value) < 2**63:
        raise ArgumentError(f"{name} takes a whole number from {least} up, not {value!r}")
    return operator.index(value)


def c_options(options: Options) -> api.Options:
    if unknown := options.keys() - Options.__annotations__.keys():
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option {min(unknown)!r}; there are {known}")
    filled = api.Options(size=ctypes.sizeof(api.Options))
    for name in ("range", "gpu"):
        if (text := options.get(name)) is not None:
            setattr(filled, name, encode(text))  # type: ignore[arg-type]
    for name in ("run", "threads", "max_memory"):
        if (count := options.get(name)) is not None:
            setattr(filled, name, _whole(name, count, 1))  # type: ignore[arg-type]
    for name in ("rank", "device"):
        if (number := options.get(name)) is not None:
            value = ctypes.c_int64(_whole(name, number, 0))  # type: ignore[arg-type]
            setattr(filled, name, ctypes.pointer(value))
    if (steps := options.get("steps")) is not None:
        filled.steps = encode(span("steps", steps))
    if (seconds := options.get("step_time")) is not None:
        if isinstance(seconds, str) or not 1e-9 <= seconds < 1e6:
            raise ArgumentError(f"step_time takes seconds, such as 0.085, not {seconds!r}")
        filled.step_time_ns = round(seconds * 1e9)
    filled.peak_tflops = options.get("peak_tflops") or 0
    filled.peak_gb_per_s = options.get("peak_bandwidth") or 0
    return filled


@dataclass(frozen=True)
class Job:
    paths: tuple[str, ...]
    options: Options

    @staticmethod
    def of(paths: Paths, options: Options) -> "Job":
        listed = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
        return Job(tuple(os.path.expanduser(os.fsdecode(path)) for path in listed), options)

    def anchored(self) -> "Job":
        """To read it again, after the working directory may have changed."""
        paths = tuple(str(pathlib.Path(path).absolute()) for path in self.paths)
        return Job(paths, self.options | {"progress": None})

    def read(self, function: str, *arguments: object, into: Owned, keep: int = 0) -> None:
        """Call pi_analyze(), or one that takes further arguments before the last."""
        options = c_options(self.options)
        options.keep = keep
        raised: list[BaseException] = []
        if progress := self.options.get("progress"):

            def tell(_context: int, done: int, total: int) -> None:
                try:
                    if not raised:
                        progress(done, total)
                except BaseException as exception:  # It cannot pass through C.
                    raised.append(exception)

            options.progress = api.Progress(tell)
        paths = (ctypes.c_char_p * len(self.paths))(*map(encode_path, self.paths))
        call = getattr(api.library(), function)
        check(api.library(), call(paths, len(paths), options, *arguments, ctypes.byref(into)))
        if raised:
            raise raised[0]
