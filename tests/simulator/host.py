"""One rank's host threads. They take turns, as under Python's lock, so one clock serves both."""

import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from .events import Batch, Span, SpanKind, Thread
from .job import US, Job
from .kernels import Shapes
from .ledger import Ledger
from .truth import Cause, Site

ENTRY_NS = 1 * US  # Spent on entering any span, so that a child never starts with its parent.
HAND_OFF_NS = 5 * US

# These causes also own whatever runs beneath them.
_INHERITED: tuple[Cause, ...] = ("input", "sync", "gc", "compile", "requests", "profiler")
# An operator that the user calls stays the place of those that it is made of.
_TENSOR_OPERATORS = ("aten::", "c10d::")


@dataclass(frozen=True, slots=True)
class _Position:
    """Where the running thread is."""

    site: Site
    thread: Thread = "main"
    frame: int | None = None
    operator: int | None = None


class Host:
    def __init__(self, job: Job, rank: int, ledger: Ledger) -> None:
        self.job = job
        self.rank = rank
        self.now_ns = 0
        self.batch = Batch()
        self._ledger = ledger
        self._random = random.Random(f"{job.seed}/{rank}")
        self._position = _Position(Site("other"))
        self._span_count = 0

    def vary(self, duration_ns: float) -> int:
        """A duration with the job's noise, as a positive number of ticks."""
        factor = 1 + self.job.noise * (2 * self._random.random() - 1)
        return max(1, round(duration_ns * factor / self.job.tick_ns)) * self.job.tick_ns

    def work(self, duration_ns: float) -> None:
        self.wait_until(self.now_ns + self.vary(duration_ns))

    def wait_until(self, time_ns: int) -> None:
        if time_ns > self.now_ns:
            self._ledger.note_host(self.now_ns, time_ns, self._position.site)
            self.now_ns = time_ns

    def take_batch(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        batch.spans.sort(key=lambda span: span.id)
        return batch

    def range(self, name: str, cause: Cause | None = None) -> AbstractContextManager[Span]:
        """A record_function range. With no cause it keeps that of its surroundings."""
        return self._enter(self._span("range", name), self._moved(cause))

    def step_marker(self, number: int) -> AbstractContextManager[Span]:
        span = self._span("range", f"ProfilerStep#{number}")
        return self._enter(span, self._position, recorded=self.job.markers)

    def operator(
        self, name: str, shapes: Shapes = (), sequence: int | None = None, cause: Cause = "launch"
    ) -> AbstractContextManager[Span]:
        span = self._span("operator", name)
        span.shapes = shapes if self.job.shapes else None
        span.sequence = sequence
        position = self._moved(cause)
        site = position.site
        if not (site.operator or "").startswith(_TENSOR_OPERATORS):
            site = site._replace(operator=name)
        return self._enter(span, replace(position, site=site, operator=span.id))

    def call(self, name: str, cause: Cause = "launch") -> AbstractContextManager[Span]:
        """A runtime or driver call, by its CUDA name."""
        span = self._span("call", name)
        span.parent = self._position.operator
        return self._enter(span, self._moved(cause))

    def overhead(self, name: str) -> AbstractContextManager[Span]:
        return self._enter(self._span("overhead", name), self._moved("profiler"))

    def library_frame(self, name: str, cause: Cause = "launch") -> AbstractContextManager[Span]:
        return self._frame(name, self._moved(cause))

    def user_frame(self, name: str) -> AbstractContextManager[Span]:
        position = self._moved("other")
        return self._frame(name, replace(position, site=position.site._replace(source=name)))

    @contextmanager
    def module(self, name: str, index: int = 0) -> Iterator[None]:
        with self.library_frame(f"nn.Module: {name}_{index}") as span:
            span.module = index
            with self.library_frame("torch/nn/modules/module.py(1743): _call_impl"):
                yield

    @contextmanager
    def backward_thread(self) -> Iterator[None]:
        """Run the body on the autograd thread while the main thread waits."""
        waiting = self._position
        self.work(HAND_OFF_NS)
        self._position = _Position(waiting.site, "backward")
        yield
        self._position = waiting
        self.work(HAND_OFF_NS)

    def _frame(self, name: str, position: _Position) -> AbstractContextManager[Span]:
        span = self._span("frame", name)
        span.parent = self._position.frame
        if not self.job.stacks:
            # The time is still spent, and belongs to whatever the profile does show.
            return self._enter(span, self._position, recorded=False)
        position = replace(position, frame=span.id)
        return self._enter(span, position, ENTRY_NS + self.job.stack_overhead_ns)

    def _span(self, kind: SpanKind, name: str) -> Span:
        self._span_count += 1
        return Span(self._span_count, kind, name, self._position.thread, self.now_ns)

    def _moved(self, cause: Cause | None) -> _Position:
        site = self._position.site
        if cause is None or site.cause in _INHERITED:
            return self._position
        return replace(self._position, site=site._replace(cause=cause))

    @contextmanager
    def _enter(
        self, span: Span, position: _Position, entry_ns: int = ENTRY_NS, recorded: bool = True
    ) -> Iterator[Span]:
        outer, self._position = self._position, position
        self.wait_until(self.now_ns + entry_ns)
        yield span
        span.end_ns = self.now_ns
        self._position = outer
        if recorded:
            self.batch.spans.append(span)
