"""A region for each call."""

import operator
import sys
from types import FrameType
from typing import Any

from ..errors import ArgumentError
from ..measure._components import Components
from ._code import region_name
from ._tracing import Hook, Tracing, Trail, end


def _builtin_name(function: Any) -> bytes:
    module = getattr(function, "__module__", None)
    prefix = f"{module}." if module and module != "builtins" else ""
    return region_name(prefix + function.__qualname__)


class FunctionProfiler(Tracing):
    """A context manager and a decorator that makes a region of each call of your own functions,
    and of each library function that they call, in this thread and those that start meanwhile.

    `include` and `exclude` are regular expressions, searched for in "PATH:FUNCTION": what the
    first finds counts as your own, and what the second finds gets no region. `builtins` adds the
    functions in C that yours call. The figures are in `measure.results()`, and the report at exit.
    """

    _kind = "profile"

    def __init__(
        self,
        components: Components = (),
        *,
        include: str | None = None,
        exclude: str | None = None,
        max_depth: int | None = None,
        builtins: bool = False,
    ) -> None:
        super().__init__(components, include, exclude)
        self._max_depth = sys.maxsize if max_depth is None else operator.index(max_depth)
        if self._max_depth < 1:
            raise ArgumentError(f"the depth must be at least 1, not {max_depth}")
        self._builtins = builtins

    def _make_hook(self, trail: Trail) -> Hook:
        opened, begin, max_depth, builtins = (
            trail.opened,
            self._begin,
            self._max_depth,
            self._builtins,
        )
        known, add = self._catalog.known, self._catalog.add

        def hook(frame: FrameType, event: str, argument: Any) -> None:
            if not trail.is_on:
                self._leave_thread(trail)
            elif event == "call":
                code = known.get(id(frame.f_code)) or add(frame)
                if not (name := code.name) or len(opened) >= max_depth:
                    return
                if not code.is_users:
                    caller = frame.f_back
                    if not caller or not (known.get(id(caller.f_code)) or add(caller)).is_users:
                        return
                if code.is_import:
                    name = region_name(f"import {frame.f_locals['name']}")
                opened.append((frame, name))
                begin(name)
            elif event == "return":
                if opened and opened[-1][0] is frame:
                    end(opened.pop()[1])
            elif not builtins:
                return
            elif event != "c_call":
                if opened and opened[-1][0] == id(frame):
                    end(opened.pop()[1])
            elif len(opened) < max_depth and (known.get(id(frame.f_code)) or add(frame)).is_users:
                # A method's object is made anew for each event, so it goes by its caller's id.
                opened.append((id(frame), name := _builtin_name(argument)))
                begin(name)

        return hook
