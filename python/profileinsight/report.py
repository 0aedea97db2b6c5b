"""The verdict on a job."""

import ctypes
import json
import os
import weakref
from typing import Any

from . import _analyze_api as api
from ._library import Handle, check, written


class Report:
    """What `analyze()` found. `str()` of it is the one-screen report."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        weakref.finalize(self, api.library().pi_report_destroy, handle)
        verdict = self.to_dict()["verdict"]
        self.bound: str = verdict["bound"]
        self.summary: str = verdict["summary"]

    def _write(self, form: int) -> str:
        library = api.library()
        return written(library, lambda stream: library.pi_report_write(self._handle, form, stream))

    def to_dict(self) -> dict[str, Any]:
        """The whole result, as `profileinsight analyze --json` gives it."""
        return dict(json.loads(self._write(api.JSON)))

    def __repr__(self) -> str:
        return self._write(api.TEXT).rstrip("\n")


def analyze(path: str | os.PathLike[str]) -> Report:
    """Read and analyse the profile of a job."""
    handle = Handle()
    paths = (ctypes.c_char_p * 1)(os.fsencode(path))
    check(api.library(), api.library().pi_analyze(paths, 1, None, ctypes.byref(handle)))
    return Report(handle)
