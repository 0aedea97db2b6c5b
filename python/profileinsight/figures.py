"""The parts of a result. docs/json.md defines them; times are nanoseconds, and unknown is None."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

Document = dict[str, Any]
_Record = TypeVar("_Record")


def _record(kind: type[_Record], document: Mapping[str, Any], **converted: object) -> _Record:
    """Of the fields that `kind` has: a later library may give more."""
    values = {**document, **converted}
    return kind(**{field.name: values[field.name] for field in fields(kind)})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Saving:
    """Shares of the mean step. The real result should fall between `low` and `high`."""

    low: float
    expected: float
    high: float


@dataclass(frozen=True)
class Source:
    file: str
    line: int | None
    function: str | None
    user: bool  # The code is the user's, and no framework's.


@dataclass(frozen=True)
class Place:
    operator: str | None
    range: str | None
    module: str | None
    kernel: str | None
    source: Source | None


@dataclass(frozen=True)
class Finding:
    """A fault, its fix, and what the fix gains."""

    id: str
    title: str
    confidence: str
    saving: Saving | None
    rank: int | None
    where: tuple[Place, ...]
    evidence: tuple[str, ...]
    fix: str
    caveat: str | None


@dataclass(frozen=True)
class Budget:
    """The four parts add up to the window, and the causes to the idle time."""

    window_ns: int
    compute_ns: int
    exposed_communication_ns: int
    exposed_copy_ns: int
    idle_ns: int
    idle_by_cause_ns: dict[str, int]


@dataclass(frozen=True)
class Device:
    rank: int
    id: int
    name: str | None
    budget: Budget | None


@dataclass(frozen=True)
class StepStats:
    source: str
    count: int  # Steady steps, for each rank.
    median_ns: int
    mean_ns: int
    worst_ns: int


@dataclass(frozen=True)
class ProfileWarning:
    """Something that is wrong with the input."""

    id: str
    message: str


def _saving(document: Document | None) -> Saving | None:
    return None if document is None else _record(Saving, document)


def _place(document: Document) -> Place:
    source = document["source"]
    return _record(Place, document, source=source and _record(Source, source))


def _findings(document: Document) -> tuple[Finding, ...]:
    return tuple(
        _record(
            Finding,
            finding,
            saving=_saving(finding["saving"]),
            where=tuple(map(_place, finding["where"])),
            evidence=tuple(finding["evidence"]),
        )
        for finding in document["findings"]
    )


def _devices(document: Document) -> tuple[Device, ...]:
    return tuple(
        _record(Device, device, budget=device["budget"] and _record(Budget, device["budget"]))
        for device in document["devices"]
    )


def _step_stats(document: Document) -> StepStats | None:
    return None if document["steps"] is None else _record(StepStats, document["steps"])


def _warnings(document: Document) -> tuple[ProfileWarning, ...]:
    return tuple(_record(ProfileWarning, warning) for warning in document["warnings"])
