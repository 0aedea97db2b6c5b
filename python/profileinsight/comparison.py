"""What changed between two runs."""

from __future__ import annotations

import ctypes
import json
from typing import TYPE_CHECKING, Any, Literal

from . import _analyze_api as api
from ._job import Options, Paths
from ._library import Owned, check
from ._page import Paged
from .errors import ArgumentError
from .report import Report, analyze
from .table import Table, frame_or_table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SPLITS = {"part": "parts", "class": "classes", "operator": "operators", "kernel": "kernels"}
_COLUMNS = {"name": "text", "before_ns": "integer", "after_ns": "integer", "change_ns": "integer"}


class Comparison(Paged):
    """What `diff()` found. It prints as the command does, and is a page in Jupyter."""

    def __init__(self, before: Report, after: Report) -> None:
        self.before, self.after = before, after
        self._reports = before._handle, after._handle  # The C object borrows from them.
        library = api.library()
        self._handle = Owned(library.pi_comparison_destroy)
        check(library, library.pi_diff(*self._reports, ctypes.byref(self._handle)))
        document = self.to_dict()
        self.before_ns: int = document["before"]["step_ns"]
        self.after_ns: int = document["after"]["step_ns"]
        self.change: float = document["change"]
        """How much longer the mean step has become, as a share of the step before."""
        self.noise_ns: int | None = document["noise_ns"]
        self.beyond_noise: bool | None = document["beyond_noise"]
        self.findings_gone: tuple[str, ...] = tuple(document["findings_gone"])
        self.findings_new: tuple[str, ...] = tuple(document["findings_new"])

    def _write(self, form: int) -> str:
        return api.write("pi_comparison_write", self._handle, form)

    def to_dict(self) -> dict[str, Any]:
        """As `profileinsight diff --json` gives it."""
        return dict(json.loads(self._write(api.JSON)))

    def to_markdown(self) -> str:
        """As for a pull request."""
        return self._write(api.MARKDOWN)

    def is_slower(self, *, percent: float = 0) -> bool:
        """The gate of `--fail-above`: slower by more than that, and not within the noise."""
        if not percent >= 0:
            raise ArgumentError(f"percent takes a number from 0 up, not {percent!r}")
        return bool(api.library().pi_comparison_is_slower(self._handle, percent / 100))

    def changes(self, by: Literal["part", "class", "operator", "kernel"] = "part") -> Any:
        """The change, split so that it adds up: a pandas DataFrame, or without pandas a `Table`."""
        if by not in _SPLITS:
            raise ArgumentError(f"by takes {', '.join(_SPLITS)}, not {by!r}")
        rows = self.to_dict()[_SPLITS[by]]
        return frame_or_table(Table({"columns": dict(_COLUMNS), "rows": rows}))


def diff(before: Report | Paths, after: Report | Paths, **options: Unpack[Options]) -> Comparison:
    """Compare two runs. One that is no report yet is analysed with the options."""
    if options and isinstance(before, Report) and isinstance(after, Report):
        raise ArgumentError("both runs are analysed already", hint="give the options to analyze()")
    first, second = (
        run if isinstance(run, Report) else analyze(run, **options) for run in (before, after)
    )
    return Comparison(first, second)
