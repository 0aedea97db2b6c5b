"""The true answer for a simulated job."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from .kernels import Kernel

Cause = Literal[
    "input",
    "sync",
    "launch",
    "allocator",
    "gc",
    "compile",
    "requests",
    "communication",
    "profiler",
    "other",
    "device",
    "unknown",
]
IDLE_CAUSES: tuple[Cause, ...] = get_args(Cause)


class Site(NamedTuple):
    """What the host was doing, and where."""

    cause: Cause
    operator: str | None = None  # The outermost tensor operator, or else the innermost one.
    source: str | None = None  # The user's innermost recorded frame: "file(line): function".


@dataclass
class Budget:
    compute_ns: int = 0
    exposed_communication_ns: int = 0
    exposed_copy_ns: int = 0
    idle_by_site_ns: Counter[Site] = field(default_factory=Counter)

    @property
    def idle_ns(self) -> int:
        return self.idle_by_site_ns.total()

    @property
    def busy_ns(self) -> int:
        return self.compute_ns + self.exposed_communication_ns + self.exposed_copy_ns

    @property
    def window_ns(self) -> int:
        return self.busy_ns + self.idle_ns

    @property
    def idle_by_cause_ns(self) -> dict[str, int]:
        causes: dict[str, int] = dict.fromkeys(IDLE_CAUSES, 0)
        for site, duration in self.idle_by_site_ns.items():
            causes[site.cause] += duration
        return causes

    def __add__(self, other: "Budget") -> "Budget":
        return Budget(
            self.compute_ns + other.compute_ns,
            self.exposed_communication_ns + other.exposed_communication_ns,
            self.exposed_copy_ns + other.exposed_copy_ns,
            self.idle_by_site_ns + other.idle_by_site_ns,
        )


@dataclass
class StepTruth:
    """A step runs from the previous one's end until both its host and device work are done."""

    number: int
    step_class: str  # "step", "prefill" or "decode".
    start_ns: int
    end_ns: int
    kernel_count: Counter[Kernel]  # Of the kernels that the step launched.
    kernel_ns: Counter[Kernel]
    copy_count: int
    budget: Budget = field(default_factory=Budget)

    @property
    def duration_ns(self) -> int:
        return self.end_ns - self.start_ns


@dataclass
class RankTruth:
    rank: int
    steps: list[StepTruth]

    def between(self, first: int | None = None, last: int | None = None) -> list[StepTruth]:
        """The steps numbered first to last, both included; None leaves that end open."""
        return [
            step
            for step in self.steps
            if (first is None or step.number >= first) and (last is None or step.number <= last)
        ]

    def budget(self, first: int | None = None, last: int | None = None) -> Budget:
        return sum((step.budget for step in self.between(first, last)), Budget())

    def totals(self) -> dict[str, int]:
        """The whole run, under the names of `totals` in `analyze --json`."""
        return {
            "kernel_count": sum(step.kernel_count.total() for step in self.steps),
            "kernel_ns": sum(step.kernel_ns.total() for step in self.steps),
            "copy_count": sum(step.copy_count for step in self.steps),
            "busy_ns": self.budget().busy_ns,
        }
