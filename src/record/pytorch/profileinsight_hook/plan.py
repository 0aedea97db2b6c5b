"""When warm-up is over, and which steps to time and to record."""

from __future__ import annotations

import math
import sys
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from .recording import Recording

WARM_UP_STEPS = 6
FEWEST_STEPS = 3
LONGEST_WARM_UP_S = 30.0
STILL_SPEEDING_UP = 0.8  # The latest steps against those before them.
# A loader's worker keeps two batches ready, which hide a slow loader until they are used up.
STEPS_PER_WORKER = 3
LONGEST_SETTLING_S = 5.0  # CUPTI's buffers fill meanwhile.
CAPTURE_S = 1.5
MOST_TIMED_STEPS = 10


class Plan(NamedTuple):
    """From step `first` on: `timed` steps without the profiler, `settling` ones with it prepared,
    then `recorded` ones. Ranks whose steps share no numbers begin at `first_ns` instead."""

    first: int
    first_ns: int
    timed: int
    settling: int
    recorded: int


def _middle(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


def _workers() -> int:
    return len(getattr(sys.modules.get("multiprocessing.process"), "_children", ()))


class Pace:
    """The steps so far. Times are seconds of time.monotonic()."""

    def __init__(self) -> None:
        self.steps = 0
        self.elapsed = 0.0  # Since the end of the first step, which may compile for minutes.
        self._last: float | None = None
        self._lengths: deque[float] = deque(maxlen=2 * MOST_TIMED_STEPS)

    def add_step(self, now: float) -> None:
        self.steps += 1
        if self._last is not None:
            self._lengths.append(now - self._last)
            self.elapsed += now - self._last
        self._last = now

    def step_length(self) -> float:
        return max(_middle(list(self._lengths)[-5:]), 1e-6) if self._lengths else math.inf

    def is_warm(self) -> bool:
        if self.steps >= FEWEST_STEPS and self.elapsed >= LONGEST_WARM_UP_S:
            return True
        if self.steps <= WARM_UP_STEPS + STEPS_PER_WORKER * _workers():
            return False
        lengths = list(self._lengths)
        return _middle(lengths[-3:]) >= STILL_SPEEDING_UP * _middle(lengths[-6:-3])

    def plan(self, recording: Recording, most_steps: int) -> Plan:
        """One that begins at once."""
        length = self.step_length()
        if recording.steps:
            recorded = recording.steps
        elif recording.duration_ns:
            recorded = max(round(recording.duration_ns / 1e9 / length), 1)
        else:
            recorded = min(max(round(CAPTURE_S / length), FEWEST_STEPS), most_steps)
        settling = min(1 + STEPS_PER_WORKER * _workers(), math.ceil(LONGEST_SETTLING_S / length))
        return Plan(self.steps, 0, min(recorded, MOST_TIMED_STEPS), settling, recorded)
