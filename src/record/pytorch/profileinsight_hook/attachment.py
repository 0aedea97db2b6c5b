"""Ties the hook into one process. A fault of ours ends the capture, and never reaches the job."""

from __future__ import annotations

import atexit
import functools
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .beats import Lookout, follow_graphs, follow_optimizers
from .capture import Beat, Capture, Phase
from .plan import Pace
from .profiler import is_building_graph
from .recording import Recording

OWN_PROFILER = "the job runs PyTorch's profiler itself, so ours stands down: analyse its trace"
UNDER_ROCPROF = (
    "PyTorch's profiler cannot run beside rocprofv3, so it stands down. "
    "To have it instead, record with --without rocm"
)
ENDED_EARLY = "the job ended after {} steps, before its capture: try --delay 0 --steps 3"
LONGEST_HANDOVER_S = 10.0


class Attachment:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._recording = Recording()
        self._kept: list[Any] = []
        self.is_compiling: Callable[[], bool] = getattr(
            getattr(torch, "compiler", None), "is_compiling", lambda: False
        )
        self.is_done = False
        self._reset()

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.beat: Beat | None = None
        self._last_beat = -math.inf
        self._pace = Pace()
        self._capture = Capture(self._torch, self._recording, self._recording.next_capture())
        self._is_advancing = False

    def begin(self) -> None:
        self._recording.claim()
        if not hasattr(self._torch.optim.Optimizer, "register_step_post_hook"):
            raise RuntimeError("it needs PyTorch 2.0 or later")
        follow_optimizers(self._torch, self)
        follow_graphs(self._torch, self)
        profilers = self._torch.autograd.profiler
        for kind in (self._torch.profiler.profile, profilers.profile, profilers.emit_nvtx):
            self._yield_to(kind)
        atexit.register(self.guarded, self._at_exit)
        os.register_at_fork(after_in_child=lambda: self.guarded(self._after_fork))
        Lookout(self._torch, self)

    def guarded(self, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception as error:
            self.stand_down(f"PyTorch's profiler could not be used: {error}")
            return None

    def keep(self, value: Any) -> None:
        """Alive for as long as the process."""
        self._kept.append(value)

    def quiet_for(self) -> float:
        return time.monotonic() - self._last_beat

    def is_profiling(self) -> bool:
        return self._capture.profiler is not None

    def expect_new_beat(self) -> None:
        self.beat, self._last_beat = None, time.monotonic()

    def on_beat(self, beat: Beat, is_safe: bool = True) -> bool:
        """Returns whether something is due, but has to wait for a safe moment."""
        if self.is_done:
            if self.is_profiling():
                self.stand_down(None)
            return False
        with self.lock:
            return not self._is_advancing and bool(self.guarded(lambda: self._step(beat, is_safe)))

    def _step(self, beat: Beat, is_safe: bool) -> bool:
        if is_building_graph(self._torch):
            return False
        if beat is not self.beat:
            if self.is_profiling():
                return self.beat is not None and beat.is_threaded and self._step(self.beat, is_safe)
            if self.beat and self.beat.is_shared and not beat.is_shared:
                return False
            self.beat, self._pace = beat, Pace()
            self._capture = Capture(self._torch, self._recording, self._capture.number)
        self._last_beat = time.monotonic()
        self._pace.add_step(self._last_beat)
        if not self._capture.note_step(self._pace, beat):
            return False
        if is_safe:
            self._advance(beat)
        return not is_safe

    def _advance(self, beat: Beat) -> None:
        capture = self._capture
        if capture.phase is Phase.TIMING and "multiprocessing.util" in sys.modules:
            # A forked worker ends without atexit.
            finalize = sys.modules["multiprocessing.util"].Finalize
            finalize(None, self.guarded, args=(self._at_exit,), exitpriority=100)
        self._is_advancing = True
        try:
            capture.advance(self._pace, beat)
        finally:
            self._is_advancing, self._last_beat = False, time.monotonic()
        if capture.phase is Phase.DONE and capture.number:
            self._capture = Capture(self._torch, self._recording, capture.number + 1)
        elif capture.phase is Phase.DONE:
            self.is_done = True

    def stand_down(self, reason: str | None) -> None:
        """A profiler that another thread started stays until that thread's next beat."""
        was_done, self.is_done = self.is_done, True
        if reason and not was_done:
            self._recording.note(reason)
        with self.lock:
            profiler = self._capture.profiler
            if profiler and not profiler.is_in_reach():
                return
            with suppress(Exception):
                self._capture.finish()
        if not was_done and not self._capture.has_steps():
            self._recording.tell("release")

    def _yield_to(self, kind: Any) -> None:
        """Two of PyTorch's profilers cannot run at once, so ours ends when the job makes one."""
        make = kind.__init__

        @functools.wraps(make)
        def yield_and_make(profiler: Any, *args: Any, **kwargs: Any) -> None:
            is_enabled = kwargs.get("enabled", args[0] if args else True)
            is_ours = self._is_advancing and self.lock._is_owned()  # type: ignore[attr-defined]
            if is_enabled and not is_ours:
                self.stand_down(OWN_PROFILER)
                deadline = time.monotonic() + LONGEST_HANDOVER_S
                while self.is_profiling() and time.monotonic() < deadline:
                    time.sleep(0.01)
            make(profiler, *args, **kwargs)

        kind.__init__ = yield_and_make

    def _at_exit(self) -> None:
        is_early = self.beat and not self._capture.number and not self._capture.has_steps()
        self.stand_down(ENDED_EARLY.format(self._pace.steps) if is_early else None)
        with suppress(Exception):
            self._capture.finish()

    def _after_fork(self) -> None:
        """The child of a job that already makes steps is a helper. Any other may be the job."""
        self.keep(self._capture)  # Freeing a running profiler is for the parent to do.
        self.is_done = self.is_done or self.beat is not None
        self._reset()
        if not self.is_done:
            self._recording.claim()
            Lookout(self._torch, self)


def attach(torch: Any) -> None:
    if "PROFILEINSIGHT_RECORD_FOLDER" not in os.environ:
        return
    if os.environ.get("ROCP_TOOL_LIBRARIES"):
        Recording().note(UNDER_ROCPROF)
        return
    attachment = Attachment(torch)
    attachment.guarded(attachment.begin)
