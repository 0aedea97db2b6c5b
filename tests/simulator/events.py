"""What a simulated job does, free of any file format. Times are nanoseconds from its start."""

from dataclasses import dataclass, field
from typing import Literal

from .kernels import Kernel, Shapes

Thread = Literal["main", "backward"]
Stream = Literal["compute", "copy", "communication", "side"]
SpanKind = Literal["operator", "range", "frame", "call", "overhead"]


@dataclass(slots=True)
class Span:
    """Something that a host thread was inside."""

    id: int  # Rises with the start time. A call's id is also its correlation id.
    kind: SpanKind
    name: str
    thread: Thread
    start_ns: int
    end_ns: int = 0
    parent: int | None = None  # The enclosing frame of a frame, or operator of a call.
    shapes: Shapes | None = None
    sequence: int | None = None  # Joins a forward operator to its backward node.
    module: int | None = None
    blocking: bool = False  # A copy call that returns only once the copy is done.
    whole_run: bool = False  # A frame that was running before the profiler started.


@dataclass(frozen=True)
class Copy:
    direction: Literal["HtoD", "DtoH"]
    pinned: bool
    size: int  # Bytes.


@dataclass(slots=True)
class Activity:
    """A kernel or a copy on the device."""

    work: Kernel | Copy
    stream: Stream
    call: Span
    start_ns: int
    end_ns: int
    graph_node: int | None = None

    @property
    def part(self) -> Literal["compute", "communication", "copy"]:
        if isinstance(self.work, Copy):
            return "copy"
        return "communication" if self.work.kernel_class == "collective" else "compute"


@dataclass
class Batch:
    """The spans that ended, and the activities launched, since the previous batch."""

    spans: list[Span] = field(default_factory=list)
    activities: list[Activity] = field(default_factory=list)
