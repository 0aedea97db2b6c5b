"""What has been measured so far."""

import ctypes
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .._library import Handle, Owned, check, decode, free, known, listed
from ..table import Table, frame_or_table
from . import _api as api

_FIGURES = ("value", "sum", "mean", "min", "max", "deviation", "self")


@dataclass(frozen=True)
class Statistics:
    """One quantity over many calls, in its base unit."""

    count: int  # Calls with a known value, or additions to a counter.
    value: float | None  # The one figure that stands for them all, as the kind says.
    sum: float | None
    mean: float | None
    min: float | None
    max: float | None
    deviation: float | None
    self: float | None  # Of an amount: the sum less that of the regions nested in it.


def statistics_of(pointer: Any) -> Statistics:
    own = pointer.contents
    return Statistics(own.count, *(known(getattr(own, figure)) for figure in _FIGURES))


@dataclass(frozen=True)
class Metric:
    """A component or a counter."""

    name: str
    unit: str
    description: str
    kind: str
    is_counter: bool


@dataclass(frozen=True)
class Row:
    """A region. `row["wall"]` is its `Statistics` of that metric."""

    path: tuple[str, ...]  # The names from the outermost region down to its own.
    kind: str  # "nested", "overlapping" or "step".
    thread: int | None  # None when the threads are merged.
    thread_count: int
    count: int
    open_count: int  # Calls that had not ended. They have only wall time.
    metrics: dict[str, Statistics] = field(repr=False)

    @property
    def name(self) -> str:
        return self.path[-1]

    def __getitem__(self, metric: str) -> Statistics:
        return self.metrics[metric]


def _metric(pointer: Any) -> Metric:
    own = pointer.contents
    texts = decode(own.name), decode(own.unit), decode(own.description)
    return Metric(*texts, api.COMPONENT_KINDS[own.kind], own.is_counter)


class Results:
    """A copy, which prints as the report at exit. `results["outer", "inner"]` is a `Row`."""

    def __init__(self, flags: int, others: Iterable[bytes]) -> None:
        library = api.library
        self._lock = threading.Lock()
        self._handle = handle = Owned(library.pi_results_destroy)
        check(library, library.pi_results_take(flags, ctypes.byref(handle)))
        for packed in others:
            check(library, library.pi_results_merge(handle, packed, len(packed)))
        self.metrics = tuple(map(_metric, listed(library.pi_results_metric, handle)))
        self.rows: list[Row] = []
        """Each is followed by those inside it."""
        for pointer in listed(library.pi_results_row, handle):
            self.rows.append(self._next_row(pointer.contents))
        losses = library.pi_results_losses(handle).contents
        self.losses: dict[str, int] = {name: getattr(losses, name) for name, _ in losses._fields_}
        """What could not be recorded."""

    def _next_row(self, own: api.Row) -> Row:
        found = {
            metric.name: api.library.pi_results_statistics(self._handle, len(self.rows), column)
            for column, metric in enumerate(self.metrics)
        }
        return Row(
            (*(self.rows[own.parent].path if own.parent >= 0 else ()), decode(own.name)),
            api.REGION_KINDS[own.kind],
            own.thread if own.thread >= 0 else None,
            own.thread_count,
            own.count,
            own.open_count,
            {name: statistics_of(pointer) for name, pointer in found.items() if pointer},
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def _matching(self, path: str | tuple[str, ...]) -> list[Row]:
        end = (path,) if isinstance(path, str) else path
        ending = [row for row in self.rows if row.path[-len(end) :] == end]
        return [row for row in ending if row.path == end] or ending

    def __contains__(self, path: str | tuple[str, ...]) -> bool:
        return bool(self._matching(path))

    def __getitem__(self, path: str | tuple[str, ...]) -> Row:
        """By its path, or by an end of it that only one row has."""
        found = self._matching(path)
        if not found:
            raise KeyError(f"there is no region {path!r}")
        if len(found) > 1:
            raise KeyError(f"{len(found)} rows are {path!r}: give its path, or take flat results")
        return found[0]

    def _format(self, form: int) -> bytes:
        text, size = Handle(), ctypes.c_size_t()
        outputs = ctypes.byref(text), ctypes.byref(size)
        with self._lock:
            check(api.library, api.library.pi_results_format(self._handle, form, *outputs))
        try:
            return ctypes.string_at(text, size.value)
        finally:
            free(text)

    def __repr__(self) -> str:
        return decode(self._format(api.TEXT)).strip("\n")

    def to_json(self) -> str:
        """The content of a `.tree.json`, for `profileinsight tree` and Hatchet."""
        return decode(self._format(api.JSON))

    def pack(self) -> bytes:
        """For `results(others=...)` in another process of the same release. Not for storing."""
        return self._format(api.PACKED)

    def table(self) -> Any:
        """A row for each region and metric: a pandas DataFrame, or without pandas a `Table`."""
        columns = dict.fromkeys(("name", "path", "metric", "unit"), "text")
        columns |= dict.fromkeys(("depth", "thread", "calls", "count"), "integer")
        columns |= dict.fromkeys(_FIGURES, "real")
        rows = [
            {"name": row.name, "path": "/".join(row.path), "metric": metric.name}
            | {"unit": metric.unit, "depth": len(row.path) - 1, "thread": row.thread}
            | {"calls": row.count, **vars(row[metric.name])}
            for row in self.rows
            for metric in self.metrics
            if metric.name in row.metrics
        ]
        return frame_or_table(Table({"columns": columns, "rows": rows}))


def results(
    *, flat: bool = False, by_thread: bool = False, others: Iterable[bytes] = ()
) -> Results:
    """What this process has measured so far, added to the packed results of `others`.

    With `flat` there is one row for each name, wherever it was called.
    """
    return Results(api.FLAT * bool(flat) | api.BY_THREAD * bool(by_thread), others)
