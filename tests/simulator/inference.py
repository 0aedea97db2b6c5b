"""Language-model inference: a plain decoding loop, and a server in the style of vLLM."""

from . import kernels
from .blocks import DECODE_BATCH
from .model import Model, read_scalar, run_operator
from .runtime import Program, Runtime
from .stalls import run_stalls

PROMPT_TOKENS = 512


def _sample(gpu: Runtime) -> None:
    run_operator(gpu, kernels.ARGMAX)
    read_scalar(gpu)


class Decode:
    """One token a step, read back before the next begins."""

    def __init__(self, gpu: Runtime) -> None:
        self._gpu = gpu
        self._model = Model(gpu, training=False)

    def step(self, number: int) -> Program:
        gpu, host = self._gpu, self._gpu.host
        with host.step_marker(number), host.user_frame("generate.py(22): next_token"):
            run_stalls(host, number)
            host.work(gpu.job.python_ns)
            if gpu.job.graph:
                self._model.replay()
            else:
                self._model.forward()
            _sample(gpu)
        yield from gpu.end_step(number)


class Serving:
    """Decode steps with a prefill among them at intervals, each under the server's own range."""

    def __init__(self, gpu: Runtime) -> None:
        self._gpu = gpu
        self._model = Model(gpu, training=False)

    def step(self, number: int) -> Program:
        gpu, host, job = self._gpu, self._gpu.host, self._gpu.job
        prefill = number % job.prefill_every == 0
        if prefill:
            label = f"execute_context_1({PROMPT_TOKENS})_generation_0(0)"
        else:
            label = f"execute_context_0(0)_generation_{DECODE_BATCH}({DECODE_BATCH})"

        run_stalls(host, number)
        with host.library_frame("vllm/v1/core/sched/scheduler.py(179): schedule"):
            host.work(job.python_ns)
        with (
            host.library_frame("vllm/v1/worker/gpu_worker.py(424): execute_model"),
            host.range(label, "launch"),
        ):
            if job.graph and not prefill:
                self._model.replay()
            else:
                self._model.forward(job.prefill_factor if prefill else 1.0)
            _sample(gpu)
        yield from gpu.end_step(number, "prefill" if prefill else "decode")
