"""What the two profilers share: a hook of the interpreter's, in each thread, while they run."""

import atexit
import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, TypeVar

from ..errors import Error
from ..measure import _api as api
from ..measure._components import Components, component, joined
from ..measure._regions import Function, profilers, wrap
from ._code import Catalog

Hook = Callable[[FrameType, str, Any], Any]
_Self = TypeVar("_Self", bound="Tracing")

end = api.marks.pi_region_end


@dataclass(slots=True)
class Trail:
    """A profiler in one thread."""

    # The regions that it has open, innermost last, each with the frame or function that it is for.
    opened: list[tuple[object, bytes]] = field(default_factory=list)
    is_on: bool = True
    depth: int = 0  # Of `with` statements.
    hook: Hook | None = None
    earlier_hook: Hook | None = None

    def unwind(self) -> None:
        while self.opened:
            end(self.opened.pop()[1])


class Tracing(ABC):
    _kind: str  # "profile" or "trace", as in sys.setprofile().

    def __init__(self, components: Components, include: str | None, exclude: str | None) -> None:
        listed = joined(components)
        for name in (listed or b"").decode().replace(",", " ").split():
            component(name)
        begin_with = api.marks.pi_region_begin_with
        self._begin: Callable[[bytes], None] = (
            (lambda name: begin_with(name, listed)) if listed else api.marks.pi_region_begin
        )
        self._catalog = Catalog(include, exclude)
        self._trails: dict[int, Trail] = {}
        self._lock = threading.Lock()
        self._users = 0  # `with` statements, in all threads.
        self._earlier_thread_hook: Hook | None = None

    @abstractmethod
    def _make_hook(self, trail: Trail) -> Hook: ...

    def _hook_in(self, module: object, hook: Hook | None) -> Hook | None:
        """Of this thread with `sys`, and of later ones with `threading`. Returns the earlier."""
        earlier: Hook | None = getattr(module, f"get{self._kind}")()
        getattr(module, f"set{self._kind}")(hook)
        return earlier

    def _follow_thread(self) -> Trail:
        trail = self._trails[threading.get_ident()] = Trail()
        trail.hook = self._make_hook(trail)
        trail.earlier_hook = self._hook_in(sys, trail.hook)
        return trail

    def _follow_new_thread(self, frame: FrameType, event: str, argument: object) -> object:
        trail = self._follow_thread()
        trail.earlier_hook, trail.is_on, trail.depth = None, self._users > 0, 1
        return trail.hook and trail.hook(frame, event, argument)

    def _leave_thread(self, trail: Trail) -> None:
        trail.is_on = False
        if trail.hook:
            trail.hook = None
            self._hook_in(sys, trail.earlier_hook)
            trail.unwind()

    def _add_user(self) -> None:
        with self._lock:
            if profilers - {self}:
                raise Error("another profiler is running", hint="use one at a time")
            self._users += 1
            if self._users == 1:
                profilers.add(self)
                self._earlier_thread_hook = self._hook_in(threading, self._follow_new_thread)

    def _remove_user(self) -> None:
        with self._lock:
            if self._users == 1:
                self._switch_off()
            self._users = max(self._users - 1, 0)

    def _follow_threads_until_exit(self) -> None:
        """Those that start from now on, for which the interpreter waits before it exits."""
        self._add_user()
        atexit.register(self._remove_user)

    def _enter(self) -> Trail | None:
        """Returns the thread's trail if it is new."""
        self._add_user()
        trail = self._trails.get(threading.get_ident())
        # A thread may have the id of one that has ended.
        if trail and trail.is_on and getattr(sys, f"get{self._kind}")() is trail.hook:
            trail.depth += 1
            return None
        trail = self._follow_thread()
        trail.depth = 1
        return trail

    def __enter__(self: _Self) -> _Self:
        self._enter()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_exception: object) -> None:
        trail = self._trails.get(threading.get_ident())
        if trail and trail.is_on:
            trail.depth -= 1
            if (
                getattr(sys, f"get{self._kind}")() is not trail.hook
                and kind is not KeyboardInterrupt
            ):
                api.library.pi_measure_warn(
                    b"the profile is not whole: a debugger, another profiler or a RecursionError "
                    b"has removed its hook, and the calls that were open then got all later time"
                )
            if trail.depth == 0:
                self._leave_thread(trail)
        self._remove_user()

    def _switch_off(self) -> None:
        """Each thread notices at its next event."""
        profilers.discard(self)
        self._hook_in(threading, self._earlier_thread_hook)
        trails, self._trails = self._trails, {}
        for trail in list(trails.values()):
            trail.is_on = False

    def __call__(self, function: Function) -> Function:
        return wrap(function, self)


def _stop_in_child() -> None:
    for profiler in list(profilers):
        if isinstance(profiler, Tracing):
            for trail in profiler._trails.values():
                trail.opened.clear()  # Ending them would give the child something to report.
            profiler._lock, profiler._users = threading.Lock(), 0
            profiler._switch_off()


os.register_at_fork(after_in_child=_stop_in_child)
