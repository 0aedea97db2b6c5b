"""A device's state at one moment."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from .._library import decode, listed
from ..errors import ArgumentError
from . import _api as api


@dataclass(frozen=True)
class Metric:
    name: str  # Ends with the unit: "power_watts".
    label: str
    unit: str
    description: str
    group: str | None
    is_counter: bool  # It only grows, until the driver is reloaded.


@dataclass(frozen=True)
class Link:
    """One XGMI or NVLink port."""

    port: int
    is_up: bool | None
    sent_bytes: int | None
    received_bytes: int | None


@cache
def metrics() -> tuple[Metric, ...]:
    """All that a sample can hold."""
    groups = {1 << bit: group for bit, group in enumerate(api.GROUPS)}
    infos = listed(api.library().pi_gpu_metric_info)
    return tuple(Metric(**api.values(info, group=groups.get)) for info in infos)


@dataclass(frozen=True, eq=False)
class Sample(Mapping[str, float | None]):
    """Each metric that was asked for, by name: `sample.power_watts` or `sample["power_watts"]`."""

    state: str  # "awake", "asleep" or "unreachable".
    throttle_reasons: tuple[str, ...] | None
    links: tuple[Link, ...]
    _values: dict[str, float | None]

    def __getitem__(self, name: str) -> float | None:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __getattr__(self, name: str) -> float | None:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(f"this sample has no metric {name!r}")
        return self._values[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    def __repr__(self) -> str:
        shown = "".join(f", {name}={value}" for name, value in self.items() if value is not None)
        return f"Sample(state={self.state!r}{shown})"


def take(gpu: int, groups: Sequence[str]) -> Sample:
    if unknown := set(groups) - set(api.GROUPS):
        raise ArgumentError(
            f"there is no group {min(unknown)!r}", hint=f"give any of {', '.join(api.GROUPS)}"
        )
    library = api.library()
    mask = sum(1 << api.GROUPS.index(group) for group in set(groups)) or 0x7FFFFFFF
    numbers = (ctypes.c_double * len(metrics()))()
    state = library.pi_gpu_sample(gpu, mask, numbers, len(numbers))
    reasons = library.pi_gpu_throttle_reasons(gpu)
    return Sample(
        decode(library.pi_gpu_state_name(state)),
        None if reasons is None else tuple(decode(reasons).split()),
        tuple(Link(**api.values(link, is_up=bool)) for link in listed(library.pi_gpu_link, gpu)),
        {
            metric.name: api.number(value)
            for metric, value in zip(metrics(), numbers, strict=True)
            if not groups or metric.group in groups
        },
    )
