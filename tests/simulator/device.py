"""One device: streams that run in order, waits between them, and a finite launch queue."""

import heapq
from typing import get_args

from .events import Stream
from .job import Job


class Device:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._free_ns: dict[Stream, int] = dict.fromkeys(get_args(Stream), 0)
        self._queue: list[int] = []  # A heap of the end times of the latest launches.

    def claim_queue_slot(self) -> int:
        """When the queue has room for one more launch."""
        return heapq.heappop(self._queue) if len(self._queue) >= self._job.queue_depth else 0

    def next_start(self, stream: Stream, submitted_ns: int) -> int:
        """When work submitted to a stream at this time would start."""
        free_ns = self._free_ns[stream]
        if self._job.shared_queue and stream in ("compute", "side"):
            free_ns = max(self._free_ns["compute"], self._free_ns["side"])
        return max(submitted_ns + self._job.launch_latency_ns, free_ns + self._job.kernel_gap_ns)

    def occupy(self, stream: Stream, end_ns: int) -> None:
        """Queue one launch, which holds its stream and a queue slot until it ends."""
        self._free_ns[stream] = end_ns
        heapq.heappush(self._queue, end_ns)

    def wait_for(self, stream: Stream, other: Stream) -> None:
        """Hold a stream's later work until what is now queued on another has ended."""
        self._free_ns[stream] = max(self._free_ns[stream], self._free_ns[other])

    def drained(self, stream: Stream | None = None) -> int:
        """When a stream, or by default the whole device, runs out of queued work."""
        return self._free_ns[stream] if stream else max(self._free_ns.values())
