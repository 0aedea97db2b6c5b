"""Finds what recurs once a step: an optimizer, or else a model, a CUDA graph or the clock."""

from __future__ import annotations

import _thread
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Hashable
from types import FrameType
from typing import TYPE_CHECKING, Any

from .capture import Beat

if TYPE_CHECKING:
    from .attachment import Attachment

OPTIMIZER = Beat(most_steps=20, is_step=True, is_shared=True)
MODEL = Beat(most_steps=100, is_step=True)
THREADED_MODEL = Beat(most_steps=100, is_step=False, is_threaded=True)
GRAPH = Beat(most_steps=2000, is_step=False)
CLOCK = Beat(most_steps=100, is_step=False)

# Another optimizer takes over once it has made this many steps in a row.
STEPS_TO_TAKE_OVER = 20
SIGHTINGS = 5
LOOK_INTERVAL_S = 0.02
QUIET_S = 10.0  # Without a beat, after which another is sought.
IDLE_OPTIMIZER_S = 60.0
LOOKS_BEFORE_CLOCK = 100


def follow_optimizers(torch: Any, attachment: Attachment) -> None:
    leader = 0
    others: Counter[int] = Counter()

    def after_step(optimizer: Any, *_: Any) -> None:
        nonlocal leader
        if attachment.is_compiling():
            return
        if leader and id(optimizer) != leader:
            others[id(optimizer)] += 1
            if others[id(optimizer)] < STEPS_TO_TAKE_OVER:
                return
        leader = id(optimizer)
        others.clear()
        attachment.on_beat(OPTIMIZER)

    module = sys.modules[torch.optim.Optimizer.__module__]
    module.register_optimizer_step_post_hook(after_step)


def follow_graphs(torch: Any, attachment: Attachment) -> None:
    replay = torch.cuda.CUDAGraph.replay

    def replay_and_count(graph: Any) -> None:
        replay(graph)
        if attachment.beat is GRAPH or attachment.quiet_for() > QUIET_S:
            attachment.on_beat(GRAPH)

    torch.cuda.CUDAGraph.replay = replay_and_count


class ModelCalls:
    """Wraps the model's class. A hook on the model would be pickled with it, and a global one
    slows every layer and upsets torch.compile."""

    def __init__(self, model: Any, attachment: Attachment) -> None:
        self._kind = kind = type(model)
        self._own_call = vars(kind).get("__call__")
        is_model, call, gate = weakref.ref(model), kind.__call__, threading.Event()
        threads: set[int] = set()
        inside = 0
        gate.set()

        def call_and_count(module: Any, /, *args: Any, **kwargs: Any) -> Any:
            nonlocal inside
            if attachment.is_compiling() or module is not is_model():
                return call(module, *args, **kwargs)
            if not gate.is_set():
                gate.wait(timeout=1.0)
            with attachment.lock:
                inside += 1
                if len(threads) < 2:
                    threads.add(threading.get_native_id())
            try:
                return call(module, *args, **kwargs)
            finally:
                with attachment.lock:
                    inside -= 1
                    beat = THREADED_MODEL if len(threads) > 1 else MODEL
                    # The profiler starts and stops only while no thread is in the model.
                    (gate.clear if attachment.on_beat(beat, is_safe=not inside) else gate.set)()

        kind.__call__ = call_and_count

    def unwrap(self) -> None:
        if self._own_call:
            self._kind.__call__ = self._own_call
        else:
            del self._kind.__call__


def _outermost_model(frame: FrameType | None) -> Any:
    outermost = None
    while frame:
        code = frame.f_code
        if code.co_name == "_call_impl" and code.co_filename.endswith("modules/module.py"):
            outermost = frame
        frame = frame.f_back
    return outermost.f_locals.get("self") if outermost else None


def _computes_with_torch(frame: FrameType | None) -> bool:
    uses_torch = bool(frame and "torch" in frame.f_code.co_names)
    while frame and uses_torch:
        uses_torch = "importlib" not in frame.f_code.co_filename
        frame = frame.f_back
    return uses_torch


def _has_optimizer(kind: Any) -> bool:
    """PyTorch marks an optimizer's class when the first one is made."""
    return hasattr(kind.step, "hooked") or any(map(_has_optimizer, kind.__subclasses__()))


class Lookout:
    """A thread that looks at the others' stacks until it has found a beat."""

    def __init__(self, torch: Any, attachment: Attachment) -> None:
        self._torch, self._attachment = torch, attachment
        self._sightings: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._first_sighting = 0.0
        self._busy_looks = 0
        self._calls: ModelCalls | None = None
        self._clock: Any = None
        _thread.start_new_thread(attachment.guarded, (self._run,))

    def _run(self) -> None:
        attachment, began = self._attachment, time.monotonic()
        while not attachment.is_done and attachment.beat is not OPTIMIZER:
            is_idle = time.monotonic() - began > 60 and not (self._sightings or self._clock)
            time.sleep(LOOK_INTERVAL_S * (10 if is_idle else 1))
            if self._torch.utils.data.get_worker_info():
                attachment.stand_down(None)
            elif self._clock or attachment.quiet_for() > QUIET_S:
                self._look()
        if self._calls:
            self._calls.unwrap()

    def _look(self) -> None:
        stacks = sys._current_frames()
        for model in map(_outermost_model, stacks.values()):
            if model is not None and isinstance(model, Hashable):
                self._sightings[model] = self._sightings.get(model, 0) + 1
                self._first_sighting = self._first_sighting or time.monotonic()
        if _has_optimizer(self._torch.optim.Optimizer) and (
            not self._first_sighting or time.monotonic() - self._first_sighting < IDLE_OPTIMIZER_S
        ):
            return
        if sum(self._sightings.values()) >= SIGHTINGS and not self._attachment.is_profiling():
            if self._calls:
                self._calls.unwrap()
            model = max(self._sightings.items(), key=lambda pair: pair[1])[0]
            self._attachment.expect_new_beat()
            self._calls, self._clock = ModelCalls(model, self._attachment), None
            self._sightings.clear()
        elif self._clock:
            self._clock()
        elif not self._first_sighting:
            is_busy = _computes_with_torch(stacks.get(threading.main_thread().ident or 0))
            self._busy_looks = self._busy_looks + 1 if is_busy else max(self._busy_looks - 1, 0)
            if self._busy_looks >= LOOKS_BEFORE_CLOCK:
                self._clock = _main_thread_clock(self._attachment)


def _main_thread_clock(attachment: Attachment) -> Any:
    """A function that makes the main thread beat, between two of its bytecodes."""
    import ctypes

    is_pending = False

    def beat(_: Any) -> int:
        nonlocal is_pending
        if attachment.beat in (None, CLOCK):
            attachment.on_beat(CLOCK)
        is_pending = False
        return 0

    callback = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(beat)
    attachment.keep(callback)

    def request() -> None:
        nonlocal is_pending
        if not is_pending:
            is_pending = True
            ctypes.pythonapi.Py_AddPendingCall(callback, None)

    return request
