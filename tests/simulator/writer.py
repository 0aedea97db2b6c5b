"""Streams a simulated job to trace files, holding only one step's events in memory."""

import gzip
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from . import layout
from .dialect import Dialect
from .engine import simulate
from .events import Activity, Batch
from .job import Job
from .kineto import Encoder, Event
from .truth import RankTruth

# Kineto groups events by their source, not by time. Each group waits in a temporary file.
_GROUPS = ("backward", "main", "outer frames", "frames", "device")


class _RankWriter:
    def __init__(self, job: Job, dialect: Dialect, rank: int, groups: dict[str, IO[bytes]]) -> None:
        self._dialect = dialect
        self._encoder = Encoder(job, dialect, rank)
        self._groups = groups
        self._end_ns = 0

    def record(self, batch: Batch) -> None:
        launched: defaultdict[int, list[Activity]] = defaultdict(list)
        for activity in batch.activities:
            launched[activity.call.id].append(activity)
        encoder = self._encoder
        for span in batch.spans:
            self._end_ns = max(self._end_ns, span.end_ns)
            if span.kind == "call":
                self._add("device", encoder.call(span, launched[span.id]))
            elif span.kind == "overhead":
                self._add("device", [encoder.overhead(span)])
            elif span.kind == "frame":
                self._add("outer frames" if span.whole_run else "frames", [encoder.frame(span)])
            else:
                self._add(span.thread, encoder.operator(span))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            if path.suffix == ".gz":
                # No name or time in the header, so that the bytes can be reproduced.
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed:
                    self._write(compressed)
            else:
                self._write(file)

    def _write(self, output: IO[bytes] | gzip.GzipFile) -> None:
        dialect, encoder = self._dialect, self._encoder
        output.write(layout.opening(encoder.header(), dialect).encode())
        for group in self._groups.values():
            group.seek(0)
            shutil.copyfileobj(group, output)
        last = (
            layout.format_event(e, dialect.layout) for e in encoder.closing_events(self._end_ns)
        )
        output.write(layout.separator(dialect.layout).join(last).encode())
        output.write(layout.closing(encoder.trailer(), dialect).encode())

    def _add(self, group: str, events: Iterable[Event]) -> None:
        style = self._dialect.layout
        for event in events:
            text = layout.format_event(event, style) + layout.separator(style)
            self._groups[group].write(text.encode())


def write_trace(job: Job, path: Path, dialect: Dialect | None = None) -> list[RankTruth]:
    """Simulate a job, write its trace and return each rank's truth.

    A path ending in .gz is compressed. With several ranks the path is a folder, created if need
    be, that receives rank0.json, rank1.json and so on.
    """
    with ExitStack() as stack:
        writers = []
        for rank in range(job.ranks):
            groups: dict[str, IO[bytes]] = {
                name: stack.enter_context(tempfile.TemporaryFile()) for name in _GROUPS
            }
            writers.append(_RankWriter(job, dialect or Dialect(), rank, groups))
        truths = simulate(job, lambda rank, batch: writers[rank].record(batch))
        if job.ranks == 1:
            writers[0].save(path)
        else:
            path.mkdir(exist_ok=True)
            for rank, writer in enumerate(writers):
                writer.save(path / f"rank{rank}.json")
    return truths
