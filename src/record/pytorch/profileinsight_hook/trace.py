"""Adds events to the end of a trace that PyTorch wrote, without reading all of it."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

EDGE_BYTES = 1 << 22  # The head lists every process group's ranks.
BASE_TIME = re.compile(rb'"baseTimeNanoseconds":\s*(\d+)')


class Mark(NamedTuple):
    name: str
    start_ns: int  # Since 1970, like the end.
    end_ns: int
    thread: int


def _microseconds(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def _event(mark: Mark, base_ns: int) -> str:
    return (
        f',\n{{"ph": "X", "cat": "user_annotation", "name": {json.dumps(mark.name)}, '
        f'"pid": {os.getpid()}, "tid": {mark.thread}, '
        f'"ts": {_microseconds(mark.start_ns - base_ns)}, '
        f'"dur": {_microseconds(max(mark.end_ns - mark.start_ns, 0))}}}'
    )


def add_marks(path: str, marks: list[Mark]) -> None:
    with open(path, "r+b") as trace:
        head = trace.read(EDGE_BYTES)
        tail_offset = trace.seek(max(os.fstat(trace.fileno()).st_size - EDGE_BYTES, 0))
        tail = trace.read()
        # PyTorch writes this member after the events, and reports no failed write.
        after_events = tail.rfind(b'"traceName"')
        if after_events < 0 or not tail.rstrip().endswith(b"}"):
            raise OSError("the trace was cut short; is the disk full?")
        end = tail.rindex(b"]", 0, after_events)
        base = BASE_TIME.search(head) or BASE_TIME.search(tail, end)
        events = "".join(_event(mark, int(base[1]) if base else 0) for mark in marks)
        trace.seek(tail_offset + end)
        trace.write(events.encode() + tail[end:])
