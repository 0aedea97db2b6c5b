"""Components, each of which measures one quantity, and meters, which use one alone."""

import ctypes
import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from .._library import Owned, check, decode, decode_optional, encode, known, listed
from ..errors import ArgumentError, Error
from . import _api as api
from ._results import Statistics, statistics_of

_HINT_LIST = "`profileinsight avail` lists them"


@dataclass(frozen=True)
class Component:
    name: str
    unit: str  # "s", "B", "J", "W", "%", or "" for a count.
    description: str
    alias: str | None  # timemory's name for it.
    kind: str  # "amount", "level", "peak" or "ratio".

    @property
    def why_unavailable(self) -> str | None:
        """None if it works on this machine."""
        found = api.library.pi_component_find(encode(self.name))
        return decode_optional(api.library.pi_component_why_unavailable(found))


# Objects or names, which may be joined by commas.
Components = str | Component | Iterable[str | Component]


def _described(pointer: Any) -> Component:
    own = pointer.contents
    unit, description = decode(own.unit or b""), decode(own.description or b"")
    kind = api.COMPONENT_KINDS[own.kind]
    return Component(decode(own.name), unit, description, decode_optional(own.alias), kind)


def components() -> list[Component]:
    """The built-in ones, and then those that were registered."""
    return list(map(_described, listed(api.library.pi_component_at)))


def component(name: str) -> Component:
    """By name or alias, hardware counters included."""
    if found := api.library.pi_component_find(encode(name)):
        return _described(found)
    raise ArgumentError(f"there is no component {name!r}", hint=_HINT_LIST)


def joined(chosen: Components) -> bytes | None:
    """As the C library lists them."""
    each = [chosen] if isinstance(chosen, str | Component) else chosen
    return encode(",".join(one if isinstance(one, str) else one.name for one in each)) or None


def select(chosen: Components) -> None:
    """Choose the components of all later regions. If one cannot work, the others are chosen and
    an ArgumentError says why."""
    check(api.library, api.library.pi_components_select(joined(chosen) or b""))


def register_component(
    name: str,
    read: Callable[[], float | None],
    *,
    kind: Literal["amount", "level", "peak", "ratio"] = "amount",
    unit: str = "",
    description: str = "",
) -> Component:
    """Add a component. `read` gives a running total for an amount, and otherwise the value at the
    end of a call. If it gives None or raises, the call has no value."""
    if kind not in api.COMPONENT_KINDS:
        raise ArgumentError(f"kind takes {', '.join(api.COMPONENT_KINDS)}, not {kind!r}")

    def guarded(_state: int) -> float:
        try:
            value = read()
            return math.nan if value is None else float(value)
        except BaseException as error:  # It cannot pass through C.
            warning = f"the component {name} has raised {type(error).__name__}"
            api.library.pi_measure_warn(encode(warning))
            return math.nan

    texts = encode(name), encode(unit) or None, encode(description), None
    own = api.Component(ctypes.sizeof(api.Component), *texts, api.COMPONENT_KINDS.index(kind))
    own.read = api.Reader(guarded)
    check(api.library, api.library.pi_component_register(own))
    api.python_components.append(own)
    # The library may list it even after this module has been cleared away.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(own))
    return component(name)


class Meter:
    """One component with no tree and no report: `with Meter("cpu") as cpu: ...`, and then
    `cpu.value`. It belongs to the thread that made it."""

    def __init__(self, measured: str | Component = "wall") -> None:
        name = measured if isinstance(measured, str) else measured.name
        self._handle = Owned(api.library.pi_meter_close)
        check(api.library, api.library.pi_meter_open(encode(name), ctypes.byref(self._handle)))
        self._thread = threading.get_native_id()
        self.component = component(name)
        self.value: float | None = None
        """Of the last stop."""

    def _own_handle(self) -> Owned:
        if threading.get_native_id() != self._thread:
            raise Error("this meter is another thread's", hint="make one in each thread")
        return self._handle

    def start(self) -> None:
        api.marks.pi_meter_start(self._own_handle())

    def stop(self) -> float | None:
        """The value since the start."""
        self.value = known(api.marks.pi_meter_stop(self._own_handle()))
        return self.value

    @property
    def statistics(self) -> Statistics:
        """Over all its stops so far."""
        return statistics_of(api.library.pi_meter_statistics(self._own_handle()))

    def __enter__(self) -> "Meter":
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Meter({self.component.name!r}, value={self.value}, unit={self.component.unit!r})"
