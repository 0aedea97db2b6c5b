"""The spellings of Kineto's format, by era and vendor."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Era = Literal["A-array", "A", "B", "C", "D"]
Vendor = Literal["nvidia", "amd"]
Layout = Literal["kineto", "indented", "one-line"]


class Categories(NamedTuple):
    operator: str
    range: str
    runtime: str
    driver: str
    kernel: str
    copy: str
    flow: str


_A = Categories("Operator", "Operator", "Runtime", "Runtime", "Kernel", "Memcpy", "async")
_B = Categories(
    "cpu_op",
    "user_annotation",
    "cuda_runtime",
    "cuda_runtime",
    "Kernel",
    "Memcpy",
    "async_cpu_to_gpu",
)
_C = _B._replace(driver="cuda_driver", kernel="kernel", copy="gpu_memcpy", flow="ac2g")

_HIP_CALLS = {
    "cuLaunchKernel": "hipModuleLaunchKernel",
    "cudaLaunchKernelExC": "hipExtLaunchKernel",
}
_STREAMS = {
    "nvidia": {"compute": 7, "copy": 13, "communication": 20, "side": 24},
    "amd": {"compute": 0, "copy": 2, "communication": 4, "side": 6},
}


@dataclass(frozen=True)
class Dialect:
    """A: 2020-21, at first a bare array with no header. B: 2022-23. C: 2023-24. D: since."""

    era: Era = "D"
    vendor: Vendor = "nvidia"
    layout: Layout = "kineto"
    generation: int | None = None  # Compute capability times ten, if not the vendor's usual.

    @property
    def oldest(self) -> bool:
        return self.era in ("A-array", "A")

    @property
    def categories(self) -> Categories:
        if self.oldest:
            return _A
        return _B if self.era == "B" else _C

    @property
    def device_name(self) -> str:
        return "Simulated AMD GPU" if self.vendor == "amd" else "Simulated NVIDIA GPU"

    def stream_id(self, stream: str) -> int:
        return _STREAMS[self.vendor][stream]

    def call_name(self, cuda_name: str, blocking_copy: bool) -> str:
        if self.vendor == "nvidia":
            return cuda_name
        if blocking_copy:
            return "hipMemcpyWithStream"
        return _HIP_CALLS.get(cuda_name, cuda_name.replace("cuda", "hip", 1))

    def copy_name(self, direction: str, pinned: bool) -> str:
        memory = "Host" if self.vendor == "amd" else "Pinned" if pinned else "Pageable"
        route = f"{memory} -> Device" if direction == "HtoD" else f"Device -> {memory}"
        return f"Memcpy {direction} ({route})"
