"""A small transformer, as the operators that its forward pass runs."""

from typing import Literal, NamedTuple

from . import kernels
from .blocks import block_layers, branch_operator
from .events import Copy, Stream
from .job import US
from .kernels import Layer, Operator
from .runtime import Runtime

PINNED_BYTES_PER_NS = 24


class Taped(NamedTuple):
    """A layer that the backward pass has yet to reverse."""

    layer: Layer
    sequence: int
    begins_block: bool = False
    ends_block: bool = False


def run_operator(
    gpu: Runtime,
    operator: Operator,
    sequence: int | None = None,
    scale: float = 1.0,
    stream: Stream = "compute",
) -> None:
    with gpu.host.operator(operator.name, operator.shapes, sequence):
        gpu.host.work(gpu.job.operator_ns)
        for kernel in (*operator.before, operator.kernel, *operator.after):
            gpu.launch(kernel, scale, stream)
        gpu.host.work(1 * US)


def move_activations(gpu: Runtime, direction: Literal["HtoD", "DtoH"]) -> None:
    """What save_on_cpu() does with a block's activations."""
    host, duration_ns = gpu.host, gpu.job.offload_ns
    hook = "pack_to_cpu" if direction == "DtoH" else "unpack_from_cpu"
    with host.library_frame(f"torch/autograd/graph.py(371): {hook}"), host.operator("aten::copy_"):
        host.work(gpu.job.operator_ns)
        gpu.copy_async(Copy(direction, True, duration_ns * PINNED_BYTES_PER_NS), duration_ns)


def read_scalar(gpu: Runtime) -> None:
    """tensor.item()"""
    with (
        gpu.host.operator("aten::item", ((),), cause="sync"),
        gpu.host.operator("aten::_local_scalar_dense"),
    ):
        gpu.copy_blocking(Copy("DtoH", pinned=False, size=4), 2 * US)
        gpu.host.work(1 * US)


class Model:
    """With `training`, forward passes leave a tape for the backward pass to unwind."""

    def __init__(self, gpu: Runtime, training: bool) -> None:
        self.tape: list[Taped] = []
        self._gpu = gpu
        self._training = training
        self._sequence = 0

    def forward(self, scale: float = 1.0) -> None:
        host = self._gpu.host
        with host.module("Transformer"), host.user_frame("model.py(58): forward"):
            if self._training:
                self.run_layer(kernels.PATCHES)
            for index in range(self._gpu.job.layers):
                self._run_block(index, scale)

    def replay(self) -> None:
        """The forward pass as one graph launch."""
        job = self._gpu.job
        with self._gpu.host.library_frame("torch/cuda/graphs.py(86): replay"):
            block = [layer.forward.kernel for layer in block_layers(job)]
            self._gpu.launch_graph(block * job.layers)

    def run_layer(self, layer: Layer, index: int = 0, scale: float = 1.0) -> None:
        sequence = None
        if self._training:
            sequence = self._sequence = self._sequence + 1
            self.tape.append(Taped(layer, sequence))
        with self._gpu.host.module(layer.module, index), self._gpu.host.library_frame(layer.frame):
            run_operator(self._gpu, layer.forward, sequence, scale)

    def _run_branches(self) -> None:
        gpu, job = self._gpu, self._gpu.job
        scale = 1.0 if job.shared_queue else job.sharing_factor
        gpu.wait_for("side", "compute")
        for _ in range(job.branch_kernels):
            run_operator(gpu, branch_operator(job), scale=scale, stream="side")
            run_operator(gpu, branch_operator(job), scale=scale)
        gpu.wait_for("compute", "side")

    def _run_block(self, index: int, scale: float) -> None:
        host, job = self._gpu.host, self._gpu.job
        with host.module("Block", index), host.user_frame("model.py(27): forward"):
            first = len(self.tape)
            for layer in block_layers(job):
                self.run_layer(layer, index, scale)
            if self._training:
                self.tape[first] = self.tape[first]._replace(begins_block=True)
                self.tape[-1] = self.tape[-1]._replace(ends_block=True)
            if job.branch_kernels:
                self._run_branches()
            if job.offload_ns and self._training:
                move_activations(self._gpu, "DtoH")
            if job.sync_each_layer:
                with host.user_frame("model.py(12): check_finite"):
                    read_scalar(self._gpu)
                    host.work(job.python_ns)
