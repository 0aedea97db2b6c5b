"""One run of PyTorch's profiler, with the steps and garbage collections that it does not mark."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .trace import Mark, add_marks

FORMAT = 1
MOST_MARKS = 100_000
LOG_LEVEL = "KINETO_LOG_LEVEL"


def wait_for_gpus(torch: Any) -> None:
    """Only those in use, since asking another would make a context on it."""
    if torch.cuda.is_initialized():
        for device in range(torch.cuda.device_count()):
            if torch._C._cuda_hasPrimaryContext(device):
                torch.cuda.synchronize(device)


def is_building_graph(torch: Any) -> bool:
    """A wait for the GPU would then ruin the job's CUDA graph."""
    return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


@contextmanager
def _kineto_silenced() -> Iterator[None]:
    """Or it announces its start and stop on the job's stderr. It reads this once, when prepared."""
    is_set = LOG_LEVEL in os.environ
    os.environ.setdefault(LOG_LEVEL, "9")
    try:
        yield
    finally:
        if not is_set:
            os.environ.pop(LOG_LEVEL, None)


class Profiler:
    """Prepared when made. Without `all_threads`, one thread must make every call."""

    def __init__(self, torch: Any, all_threads: bool) -> None:
        self._torch = torch
        self._marks: list[Mark] = []
        self._collection_began = 0
        self.is_started = False
        self._thread = None if all_threads else threading.get_ident()
        kinds, options = torch.profiler.ProfilerActivity, {}
        if all_threads:
            try:
                config = torch._C._profiler._ExperimentalConfig(profile_all_threads=True)
            except TypeError:
                raise RuntimeError("several threads call the model: needs PyTorch 2.9") from None
            options["experimental_config"] = config
        with warnings.catch_warnings(), _kineto_silenced():
            warnings.simplefilter("ignore")
            self._profile = torch.profiler.profile(
                activities=[kinds.CPU, *([kinds.CUDA] if torch.cuda.is_initialized() else [])],
                record_shapes=True,
                with_stack=sys.getprofile() is None,  # Stacks would displace cProfile.
                **options,
            )
            self._profile.prepare_trace()

    def is_in_reach(self) -> bool:
        return self._thread in (None, threading.get_ident())

    def start(self) -> None:
        wait_for_gpus(self._torch)  # Leave no unrecorded work in their queues.
        self._profile.start_trace()
        self.is_started = True
        gc.callbacks.append(self._on_collection)

    def _on_collection(self, phase: str, _: dict[str, int]) -> None:
        if phase == "start":
            self._collection_began = time.time_ns()
        elif self._collection_began:
            self.mark("Python GC", self._collection_began, time.time_ns())

    def mark(self, name: str, start_ns: int, end_ns: int) -> None:
        if len(self._marks) < MOST_MARKS:
            self._marks.append(Mark(name, start_ns, end_ns, threading.get_native_id()))

    def stop(self, unprofiled_step_ns: int | None = None) -> None:
        if not self.is_started:
            self.start()  # The only way to undo the preparation.
        gc.callbacks.remove(self._on_collection)
        about = {"format": FORMAT}
        if unprofiled_step_ns:
            about["unprofiled_step_ns"] = unprofiled_step_ns
        try:
            self._profile.add_metadata_json("recording", json.dumps(about))
        finally:
            self._profile.stop_trace()

    def write(self, folder: str, name: str) -> None:
        """Whole or not at all."""
        draft = os.path.join(folder, "." + name)
        try:
            os.makedirs(folder, exist_ok=True)
            self._profile.export_chrome_trace(draft)
            add_marks(draft, self._marks)
            os.rename(draft, os.path.join(folder, name))
        finally:
            for leftover in (draft, draft + ".tmp"):
                with suppress(OSError):
                    os.unlink(leftover)
