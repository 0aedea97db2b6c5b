"""Jobs of a few steps whose every figure can be worked out on paper. Times are microseconds."""

from dataclasses import dataclass

from support.timeline import CALL, LATENCY, ORIGIN, PROCESS, Timeline

MS = 1_000_000  # In the nanoseconds of the results.
GEMM = "sm80_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_tensor16x8x16"
ADD = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>()"
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
BF16 = "c10::BFloat16"


def gpu(name, generation, processors, gib):
    major, minor = divmod(generation, 10)
    sizes = {"numSms": processors, "totalGlobalMem": gib << 30}
    return {"id": 0, "name": name, "computeMajor": major, "computeMinor": minor} | sizes


A100 = gpu("NVIDIA A100-SXM4-80GB", 80, 108, 80)  # 312 TFLOPS in 16 bits, 2039 GB/s.
MI300X = gpu("AMD Instinct MI300X", 94, 304, 192)


def inputs(shapes, kind=BF16, **values):
    """An operator's recorded inputs. `at3="[1, 1]"` gives the value of the one at index 3."""
    count = max([len(shapes), *(int(key[2:]) + 1 for key in values)])
    shapes = [*shapes, *[[]] * (count - len(shapes))]
    return {
        "Input Dims": shapes,
        "Input type": [kind if shape else "Scalar" for shape in shapes],
        "Concrete Inputs": [values.get(f"at{i}", "") for i in range(count)],
    }


@dataclass
class Work:
    """One call of an operator. `kernels` are the names and durations of what it launches."""

    operator: str
    kernels: list[tuple[str, float]]
    inputs: dict | None = None


@dataclass
class Pause:
    """A range in which the host launches nothing."""

    name: str
    duration: float


def matmul(duration, shapes=None, kernel=GEMM):
    return Work("aten::mm", [(kernel, duration)], shapes and inputs(shapes))


def add(duration):
    return Work("aten::add", [(ADD, duration)])


class Job(Timeline):
    """Each step runs its parts in order, and then waits for the GPU."""

    def __init__(self, device=A100):
        super().__init__()
        self.device = device
        self.now = 0
        self.lengths = []
        self._busy_until = 0

    def step(self, *parts, marker=None):
        start = self.now
        for part in parts:
            if isinstance(part, Pause):
                self._synchronise()
                self.host("user_annotation", part.name, self.now, self.now + part.duration)
                self.now += part.duration
            else:
                self._call(part)
        self._synchronise()
        marker = marker or f"ProfilerStep#{len(self.lengths) + 1}"
        self.host("user_annotation", marker, start, self.now)
        self.lengths.append(self.now - start)
        return self

    def steps(self, count, *parts):
        for _ in range(count):
            self.step(*parts)
        return self

    def allocation(self, time, size, address, total, reserved=0, device=0):
        """A negative `size` is a release. Device -1 is the host."""
        args = {"Device Type": int(device >= 0), "Device Id": device, "Bytes": size}
        if total is not None:
            args |= {"Addr": address, "Total Allocated": total, "Total Reserved": reserved}
        event = {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "ts": ORIGIN + time}
        self._events.append(event | {"pid": PROCESS, "tid": PROCESS, "args": args})

    def document(self):
        return {"deviceProperties": [self.device]} | super().document()

    def _call(self, work):
        start = self.now
        for name, duration in work.kernels:
            self.now += CALL + 1
            begin = max(self.now + LATENCY, self._busy_until)
            self._busy_until = begin + duration
            category = "gpu_memset" if name.startswith("Memset") else "kernel"
            self.kernel(name, begin, self._busy_until, launched=self.now, category=category)
        self.now += 1
        self.host("cpu_op", work.operator, start, self.now, work.inputs)

    def _synchronise(self):
        if self._busy_until > self.now:
            self.host("cuda_runtime", "cudaDeviceSynchronize", self.now, self._busy_until + 2)
            self.now = self._busy_until + 2
