"""The course of one capture: warm up, time some steps, prepare the profiler, record, write."""

from __future__ import annotations

import time
from enum import Enum, auto
from typing import Any, NamedTuple

from .plan import FEWEST_STEPS, Pace, Plan
from .profiler import Profiler, wait_for_gpus
from .ranks import Ranks
from .recording import Recording

REQUEST_INTERVAL_S = 0.1
# A job that slows down, as a server does without requests, is not recorded for ever.
LONGEST_CAPTURE_S = 30.0
ALIKE = 1.2


class Beat(NamedTuple):
    """What marks this job's steps."""

    most_steps: int  # To record, unless the user says.
    is_step: bool  # Or only a safe moment, and the analysis finds the steps.
    is_shared: bool = False  # Every rank counts the same ones.
    is_threaded: bool = False


class Phase(Enum):
    WAITING = auto()
    PLANNED = auto()
    TIMING = auto()
    SETTLING = auto()
    RECORDING = auto()
    DONE = auto()


def _skew(times: list[int]) -> float:
    """The mean step over the mean without the longest, from the steps' boundaries."""
    lengths = sorted(times[i + 1] - times[i] for i in range(len(times) - 1))
    usual = lengths[:-1] or lengths
    return sum(lengths) / len(lengths) / max(sum(usual) / len(usual), 1)


class Capture:
    def __init__(self, torch: Any, recording: Recording, number: int) -> None:
        self._torch, self._recording, self.number = torch, recording, number
        self._ranks = Ranks(torch, number)
        self.phase = Phase.WAITING
        self.profiler: Profiler | None = None
        self._plan = Plan(0, 0, 0, 0, 0)
        self._until = 0  # The step that ends this phase.
        self._looked = 0.0
        self._has_begun = False
        self._timed: list[int] = []  # Boundaries of steps, in ns since 1970, as are the next.
        self._recorded: list[int] = []

    def _is_wanted(self, pace: Pace) -> bool:
        recording = self._recording
        if recording.start_ns is not None and time.time_ns() < recording.start_ns:
            return False
        if recording.on_request:
            if time.monotonic() - self._looked < REQUEST_INTERVAL_S:
                return False
            self._looked = time.monotonic()
            return pace.steps >= FEWEST_STEPS and recording.is_requested(self.number)
        return pace.is_warm() if recording.start_ns is None else pace.steps >= FEWEST_STEPS

    def note_step(self, pace: Pace, beat: Beat) -> bool:
        """Returns whether advance() is due."""
        now = time.time_ns()
        if self.phase is Phase.WAITING:
            proposal = (
                pace.plan(self._recording, beat.most_steps) if self._is_wanted(pace) else None
            )
            plan = self._ranks.agree(proposal, pace, beat.is_shared)
            if plan is None:
                return False
            self.phase, self._plan, self._until = Phase.PLANNED, plan, plan.first
        elif self.phase is Phase.TIMING:
            self._timed.append(now)
        elif self.phase is Phase.RECORDING and self.profiler:
            if beat.is_step:
                self.profiler.mark(f"ProfilerStep#{pace.steps - 1}", self._recorded[-1], now)
            self._recorded.append(now)
            is_open_ended = not (beat.is_shared or self._recording.steps)
            longest_ns = self._recording.duration_ns or LONGEST_CAPTURE_S * 1e9
            if is_open_ended and now - self._recorded[0] > longest_ns:
                return True
        return pace.steps >= self._until and now >= self._plan.first_ns

    def advance(self, pace: Pace, beat: Beat) -> None:
        if self.profiler and not self.profiler.is_in_reach():
            return
        if self.phase is Phase.PLANNED:
            self._start_timing(pace, beat)
        elif self.phase is Phase.TIMING:
            wait_for_gpus(self._torch)
            self._timed[-1] = time.time_ns()
            self._prepare(beat)
            self._until += self._plan.settling
        elif self.phase is Phase.SETTLING and self.profiler:
            self.profiler.start()
            self._recorded = [time.time_ns()]
            self.phase, self._until = Phase.RECORDING, pace.steps + self._plan.recorded
        else:
            self.finish(self._unprofiled_step_ns() if beat.is_step else None, wait_for_ranks=True)

    def _start_timing(self, pace: Pace, beat: Beat) -> None:
        if not self.number and self._recording.is_closed():
            self.phase = Phase.DONE
            return
        if beat.is_shared and pace.steps == self._plan.first:
            self._ranks.join()
        elif beat.is_shared:
            self._recording.note("a rank was ahead of the others, so it records later steps")
        wait_for_gpus(self._torch)
        self._timed = [time.time_ns()]
        self.phase, self._until = Phase.TIMING, pace.steps + self._plan.timed

    def _prepare(self, beat: Beat) -> None:
        self._has_begun = True
        self._recording.tell(f"begin {self.number}")
        self.profiler = Profiler(self._torch, beat.is_threaded)
        self.phase = Phase.SETTLING

    def _unprofiled_step_ns(self) -> int | None:
        """None if a rare pause fell in only one of the two windows, as it would pass for the
        profiler's cost."""
        wait_for_gpus(self._torch)
        ratio = _skew(self._timed) / _skew([*self._recorded[:-1], time.time_ns()])
        if not 1 / ALIKE < ratio < ALIKE:
            return None
        return (self._timed[-1] - self._timed[0]) // (len(self._timed) - 1)

    def finish(self, unprofiled_step_ns: int | None = None, wait_for_ranks: bool = False) -> None:
        """Stop the profiler, and write what it has."""
        profiler, self.profiler, self.phase = self.profiler, None, Phase.DONE
        try:
            if self._has_begun:
                self._recording.tell("writing")
            if profiler and profiler.is_in_reach():
                profiler.stop(unprofiled_step_ns)
                if len(self._recorded) > 1:
                    folder = self._recording.folder_of(self.number)
                    profiler.write(folder, self._recording.stem() + ".trace.json")
        except OSError as error:
            self._recording.note(f"PyTorch's trace could not be written: {error.strerror or error}")
        finally:
            if self._has_begun:
                self._has_begun = False
                self._recording.tell(f"end {self.number}")
            self._ranks.leave(wait_for_ranks)

    def has_steps(self) -> bool:
        return len(self._recorded) > 1
