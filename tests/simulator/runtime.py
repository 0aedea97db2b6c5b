"""The GPU runtime as a program sees it: launches, copies, syncs and collectives."""

from collections.abc import Generator, Sequence
from typing import TypeAlias

from .device import Device
from .events import Activity, Copy, Span, Stream
from .host import ENTRY_NS, Host
from .job import US, Job
from .kernels import ALL_REDUCE, Kernel
from .ledger import Ledger

# A program pauses at each collective: it yields the time at which its kernel starts and is sent
# the time at which the last rank's does. It yields None after each step.
Program: TypeAlias = Generator[int | None, int, None]

WAKE_NS = 3 * US  # From the end of device work to the return of a call that waits for it.


class Runtime:
    def __init__(self, job: Job, rank: int) -> None:
        self.job = job
        self.ledger = Ledger()
        self.host = Host(job, rank, self.ledger)
        self._device = Device(job)
        self._slowdown = job.slow_rank_factor if rank == job.slow_rank else 1.0

    def launch(self, kernel: Kernel, scale: float = 1.0, stream: Stream = "compute") -> None:
        call = self._submit(kernel.call)
        start_ns = self._device.next_start(stream, call.end_ns)
        self._run(kernel, stream, call, start_ns, start_ns + self._duration(kernel, scale))

    def launch_graph(self, kernels: Sequence[Kernel]) -> None:
        call = self._submit("cudaGraphLaunch")
        start_ns = self._device.next_start("compute", call.end_ns)
        for node, kernel in enumerate(kernels):
            end_ns = start_ns + self._duration(kernel)
            self._note(Activity(kernel, "compute", call, start_ns, end_ns, graph_node=node))
            start_ns = end_ns + self.job.kernel_gap_ns
        self._device.occupy("compute", start_ns - self.job.kernel_gap_ns)

    def copy_async(self, copy: Copy, duration_ns: int, stream: Stream = "compute") -> None:
        call = self._submit("cudaMemcpyAsync")
        start_ns = self._device.next_start(stream, call.end_ns)
        self._run(copy, stream, call, start_ns, start_ns + self.host.vary(duration_ns))

    def copy_blocking(self, copy: Copy, duration_ns: int) -> None:
        """What .to(), .cpu() and .item() do with pageable memory."""
        with self.host.call("cudaMemcpyAsync", "sync") as call:
            call.blocking = True
            self.host.wait_until(self._device.claim_queue_slot())
            start_ns = self._device.next_start("compute", self.host.now_ns)
            end_ns = start_ns + self.host.vary(duration_ns)
            self._run(copy, "compute", call, start_ns, end_ns)
            self.host.wait_until(end_ns + WAKE_NS)
        self.synchronize("compute")

    def all_reduce(self, transfer_ns: int) -> Program:
        """The kernel starts once the compute queued so far is done, then waits for its peers."""
        self.wait_for("communication", "compute")
        call = self._submit(ALL_REDUCE.call)
        start_ns = self._device.next_start("communication", call.end_ns)
        last_start_ns = yield start_ns
        self._run(ALL_REDUCE, "communication", call, start_ns, last_start_ns + transfer_ns)

    def wait_for(self, stream: Stream, other: Stream) -> None:
        for name in ("cudaEventRecord", "cudaStreamWaitEvent"):
            with self.host.call(name):
                self.host.work(1 * US)
        self._device.wait_for(stream, other)

    def synchronize(self, stream: Stream | None = None) -> None:
        name = "cudaStreamSynchronize" if stream else "cudaDeviceSynchronize"
        with self.host.call(name, "sync"):
            self.host.wait_until(max(self.host.now_ns, self._device.drained(stream)) + WAKE_NS)

    def empty_cache(self, duration_ns: int) -> None:
        """A free waits for the device, and the next tensor must come from the driver again."""
        host = self.host
        with (
            host.library_frame("torch/cuda/memory.py(207): empty_cache", "allocator"),
            host.call("cudaFree", "allocator"),
        ):
            host.wait_until(self._device.drained())
            host.work(duration_ns / 2)
        with host.operator("aten::empty"), host.call("cudaMalloc", "allocator"):
            host.work(duration_ns / 2)

    def end_step(self, number: int, step_class: str = "step") -> Program:
        self.ledger.end_step(number, step_class, self.host.now_ns)
        yield None

    def finish(self) -> None:
        """The sync with which the profiler stops."""
        self.host.work(10 * US)
        self.synchronize()
        self.ledger.settle(self.host.now_ns)

    def _submit(self, name: str) -> Span:
        with self.host.call(name) as call:
            self.host.wait_until(self._device.claim_queue_slot())
            self.host.work(self.job.launch_call_ns - ENTRY_NS)
        return call

    def _duration(self, kernel: Kernel, scale: float = 1.0) -> int:
        return self.host.vary(self.job.kernel_ns * kernel.weight * scale * self._slowdown)

    def _run(
        self, work: Kernel | Copy, stream: Stream, call: Span, start_ns: int, end_ns: int
    ) -> None:
        self._device.occupy(stream, end_ns)
        self._note(Activity(work, stream, call, start_ns, end_ns))

    def _note(self, activity: Activity) -> None:
        self.host.batch.activities.append(activity)
        self.ledger.note_activity(activity)
