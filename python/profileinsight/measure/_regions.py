"""Marking code."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any, TypeVar, cast, overload

from .._library import encode
from . import _api as api
from ._components import Components, joined

Function = TypeVar("Function", bound=Callable[..., Any])

_ASYNCHRONOUS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_begin, _begin_with = api.marks.pi_region_begin, api.marks.pi_region_begin_with
_end = api.marks.pi_region_end

# The profilers that are running. Their regions end with each line or call, which would end any
# that had begun in there, so meanwhile ours overlap.
profilers: set[object] = set()


class Span:
    """An open region that may overlap others, and that any thread may stop."""

    def __init__(self, handle: int) -> None:
        self._handle = handle

    def stop(self) -> None:
        """Only the first call counts."""
        handle, self._handle = self._handle, 0
        api.marks.pi_region_stop(handle)


def start(name: str, components: Components = ()) -> Span:
    """Open a region that lasts until the result's `stop()`."""
    return Span(api.marks.pi_region_start_with(encode(name), joined(components)))


def _owner(frame: FrameType) -> object:
    """Within one of these, regions end in the reverse order of their beginning."""
    return frame if frame.f_code.co_flags & _ASYNCHRONOUS else threading.get_ident()


class Region:
    """What `region()` gives. Any threads and tasks may use it again, and within itself."""

    __slots__ = ("_components", "_handles", "_name")

    def __init__(self, name: str | None, components: bytes | None) -> None:
        self._name = None if name is None else encode(name)
        self._components = components
        self._handles: dict[object, list[int]] = {}

    def __enter__(self) -> None:
        frame = sys._getframe(1)
        if self._name is None:
            raise TypeError("in a `with` statement, a region needs a name")
        if profilers or frame.f_code.co_flags & _ASYNCHRONOUS:
            handles = self._handles.setdefault(_owner(frame), [])
            handles.append(api.marks.pi_region_start_with(self._name, self._components))
        elif self._components:
            _begin_with(self._name, self._components)
        else:
            _begin(self._name)

    def __exit__(self, *_exception: object) -> None:
        if self._handles and (handles := self._handles.get(owner := _owner(sys._getframe(1)))):
            api.marks.pi_region_stop(handles.pop())
            if not handles:
                del self._handles[owner]
        else:
            _end(self._name)

    def __call__(self, function: Function) -> Function:
        if self._name is not None:
            return wrap(function, self)
        name = getattr(function, "__qualname__", type(function).__qualname__)
        return wrap(function, Region(name, self._components))


def wrap(function: Function, context: Any) -> Function:
    """Run it in the context: a coroutine from start to end, and a generator each time it runs."""
    if isinstance(function, staticmethod | classmethod):
        return cast(Function, type(function)(wrap(function.__func__, context)))
    if isinstance(function, type) or inspect.isasyncgenfunction(function):
        raise TypeError("this decorates no class or asynchronous generator: use `with` inside it")

    def plain(*arguments: object, **keywords: object) -> object:
        with context:
            return function(*arguments, **keywords)

    async def coroutine(*arguments: object, **keywords: object) -> object:
        with context:
            return await function(*arguments, **keywords)

    def generator(*arguments: object, **keywords: object) -> Generator[object, object, object]:
        inner = function(*arguments, **keywords)
        resume, value = inner.send, None
        while True:
            try:
                with context:
                    item = resume(value)
            except StopIteration as stop:
                return stop.value
            try:
                resume, value = inner.send, (yield item)
            except BaseException as error:  # GeneratorExit too, which closes it.
                resume, value = inner.throw, error

    if inspect.iscoroutinefunction(function):
        return cast(Function, functools.wraps(function)(coroutine))
    wrapper = generator if inspect.isgeneratorfunction(function) else plain
    return cast(Function, functools.wraps(function)(wrapper))


@overload
def region(name: str | None = None, components: Components = ()) -> Region: ...
@overload
def region(name: Function, components: Components = ()) -> Function: ...
def region(name: str | Function | None = None, components: Components = ()) -> Region | Function:
    """A context manager and a decorator: `with region("load"):`, `@region`, or
    `@region(components="cpu")`. The components are in addition to those of every region."""
    chosen = joined(components) if components else None
    if name is None or isinstance(name, str):
        return Region(name, chosen)
    if not callable(name) and not isinstance(name, classmethod):
        raise TypeError(f"a region takes a name or a function, not {type(name).__name__}")
    return Region(None, chosen)(name)


def step() -> None:
    """End this thread's step, if one has begun, and begin the next."""
    api.marks.pi_step_mark()


def count(name: str, amount: float = 1, *, unit: str | None = None) -> None:
    """Credit an amount, such as bytes or samples, to this thread's innermost region."""
    if unit is not None:
        api.library.pi_counter_describe(encode(name), encode(unit), None)
    api.marks.pi_counter_add(encode(name), float(amount))
