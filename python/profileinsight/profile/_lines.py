"""A region for each line that runs."""

import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from ..measure import Results, Row, results
from ..measure._components import Components
from ..measure._regions import Function
from ._code import Code
from ._listing import Listed, listing, value_of
from ._tracing import Hook, Tracing, Trail, end

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@dataclass(slots=True)
class _Lines:
    """The regions of one function."""

    code: Code
    name: bytes
    names: dict[int, bytes] = field(default_factory=dict)

    def add(self, line: int) -> bytes:
        # A line may be of several functions, as with a lambda or a comprehension in it.
        self.names[line] = b"line %d of %s" % (line, self.name)
        return self.names[line]


def _is_resuming(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & _SUSPENDS) and frame.f_lineno > frame.f_code.co_firstlineno


class LineProfiler(Tracing):
    """A context manager and a decorator that measures each line of your own code, with all that it
    calls; or with `functions`, only theirs. It prints as the source with its figures.

    `include` and `exclude` are as for `FunctionProfiler`. The figures are those of the process, so
    they add up over all profilers that have run a line.
    """

    _kind = "trace"

    def __init__(
        self,
        components: Components = (),
        *,
        functions: Iterable[Callable[..., Any]] = (),
        include: str | None = None,
        exclude: str | None = None,
    ) -> None:
        super().__init__(components, include, exclude)
        self._chosen = [inspect.unwrap(function).__code__ for function in functions]
        self._is_limited = bool(self._chosen)
        self._functions: dict[int, _Lines | None] = {}

    def _add(self, frame: FrameType) -> _Lines | None:
        code = self._catalog.of(frame)
        is_chosen = any(code.code is each for each in self._chosen)
        is_traced = is_chosen or (code.is_users and not self._is_limited)
        lines = _Lines(code, code.name) if is_traced and code.name else None
        self._functions[id(code.code)] = lines
        return lines

    def _make_hook(self, trail: Trail) -> Hook:
        opened, begin, functions = trail.opened, self._begin, self._functions

        def on_call(frame: FrameType, event: str, _argument: object) -> Hook | None:
            if not trail.is_on:
                self._leave_thread(trail)
                return None
            key = id(frame.f_code)
            if not (lines := functions[key] if key in functions else self._add(frame)):
                frame.f_trace = None  # A generator keeps that of its last run.
                return None
            opened.append((frame, lines.name))
            begin(lines.name)
            names, depth = lines.names, len(opened)
            # The profiler's own `with` runs again at the end, only to switch it off.
            own_line = frame.f_lineno if event == "with" else None

            def on_event(frame: FrameType, event: str, _argument: object) -> Hook | None:
                if not trail.is_on:
                    self._leave_thread(trail)
                    return None
                if event != "exception" and len(opened) > depth:
                    end(opened.pop()[1])
                if event == "line" and frame.f_lineno != own_line:
                    name = names.get(frame.f_lineno) or lines.add(frame.f_lineno)
                    opened.append((frame, name))
                    begin(name)
                elif event == "return":
                    end(opened.pop()[1])
                    frame.f_trace = None
                    return None
                return on_event

            if event == "call" and _is_resuming(frame):
                # The rest of the line that it was waiting in has no event of its own.
                opened.append((frame, name := lines.add(frame.f_lineno)))
                begin(name)
            return on_event

        return on_call

    def __enter__(self) -> "LineProfiler":
        frame = sys._getframe(1)
        if (trail := self._enter()) and trail.hook:
            frame.f_trace = trail.hook(frame, "with", None)
        return self

    def __call__(self, function: Function) -> Function:
        if code := getattr(inspect.unwrap(function), "__code__", None):
            self._chosen.append(code)
        return super().__call__(function)

    def _listed(self, flat: Results) -> list[Listed]:
        rows = {row.name: row for row in flat if row.kind == "nested"}
        return [
            Listed(
                lines.code.code.co_filename,
                rows[lines.name.decode()],
                {
                    line: rows[name.decode()]
                    for line, name in sorted(lines.names.items())
                    if name.decode() in rows
                },
            )
            for lines in {
                each.name: each for each in list(self._functions.values()) if each
            }.values()
            if lines.name.decode() in rows
        ]

    def lines(self) -> dict[tuple[str, int], Row]:
        """The figures of each line that has run, by its file and number. Where functions share a
        line, they are of the one that spent longest in it."""
        found = [
            ((function.path, line), row)
            for function in self._listed(results(flat=True))
            for line, row in function.lines.items()
        ]
        return dict(sorted(found, key=lambda each: (each[0], value_of(each[1], "wall") or 0)))

    def report(self, top: int | None = 20) -> str:
        """The source of the `top` functions that took longest, with each line's figures."""
        flat = results(flat=True)
        return listing(self._listed(flat), flat, top)

    def __repr__(self) -> str:
        return self.report()
