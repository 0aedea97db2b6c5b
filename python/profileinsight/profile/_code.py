"""Whose code a frame runs, and what its regions are called."""

import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from types import CodeType, FrameType

from ..errors import ArgumentError

_OWN = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LIBRARIES = ("<frozen ", *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib")))
_INSTALLED = re.compile(r"/(?:site|dist)-packages/")

_labels: dict[str, str] = {}


def file_label(path: str) -> str:
    """The shortest end of its path that no other file of this process has had."""
    if path not in _labels:
        parts = path.split(os.sep)
        least = 2 if parts[-1].startswith("__") else 1
        ends = (os.sep.join(parts[-length:]) for length in range(least, len(parts) + 1))
        taken = set(_labels.values())
        _labels[path] = next((end for end in ends if end not in taken), path)
    return _labels[path]


def region_name(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Code:
    code: CodeType  # Kept, so that no other gets its id.
    name: bytes | None  # None if it is excluded, or ours.
    is_users: bool
    is_import: bool


def _pattern(option: str, text: str | None) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except re.error as error:
        raise ArgumentError(f"{option} takes a regular expression: {error}") from None


def _is_users(frame: FrameType) -> bool:
    path, is_main = frame.f_code.co_filename, frame.f_globals.get("__name__") == "__main__"
    if path == "<string>":  # Unless it is the program, a library wrote it, as for a dataclass.
        return is_main and sys.argv[:1] == ["-c"]
    return is_main or not (path.startswith(_LIBRARIES) or _INSTALLED.search(path))


class Catalog:
    """`include` and `exclude` are searched for in "PATH:FUNCTION"."""

    def __init__(self, include: str | None, exclude: str | None) -> None:
        self._include, self._exclude = _pattern("include", include), _pattern("exclude", exclude)
        # By id, since hashing code is slow, and equal code may be of different files.
        self.known: dict[int, Code] = {}

    def add(self, frame: FrameType) -> Code:
        code, path = frame.f_code, frame.f_code.co_filename
        function = getattr(code, "co_qualname", code.co_name)
        subject = f"{path}:{function}"
        is_own = path.startswith(_OWN)
        is_named = not is_own and not (self._exclude and self._exclude.search(subject))
        is_users = _is_users(frame) or bool(self._include and self._include.search(subject))
        name = f"{function} ({file_label(path)}:{code.co_firstlineno})" if is_named else None
        is_import = is_named and subject == "<frozen importlib._bootstrap>:_find_and_load"
        found = Code(code, region_name(name) if name else None, is_named and is_users, is_import)
        self.known[id(code)] = found
        return found

    def of(self, frame: FrameType) -> Code:
        return self.known.get(id(frame.f_code)) or self.add(frame)
