"""A small transformer, as the operators that its forward pass runs."""

from . import kernels
from .events import Copy
from .job import US, Job
from .kernels import Layer, Operator
from .runtime import Runtime


def block_layers(job: Job) -> tuple[Layer, ...]:
    activation = kernels.FUSED_GELU if job.fused_activation else kernels.GELU
    return (kernels.NORM, kernels.ATTENTION, kernels.LINEAR, activation)


def run_operator(
    gpu: Runtime, operator: Operator, sequence: int | None = None, scale: float = 1.0
) -> None:
    with gpu.host.operator(operator.name, operator.shapes, sequence):
        gpu.host.work(gpu.job.operator_ns)
        gpu.launch(operator.kernel, scale)
        gpu.host.work(1 * US)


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
        self.tape: list[tuple[Layer, int]] = []  # With each layer's sequence number.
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
            self.tape.append((layer, sequence))
        with self._gpu.host.module(layer.module, index), self._gpu.host.library_frame(layer.frame):
            run_operator(self._gpu, layer.forward, sequence, scale)

    def _run_block(self, index: int, scale: float) -> None:
        host, job = self._gpu.host, self._gpu.job
        with host.module("Block", index), host.user_frame("model.py(27): forward"):
            for layer in block_layers(job):
                self.run_layer(layer, index, scale)
            if job.sync_each_layer:
                with host.user_frame("model.py(12): check_finite"):
                    read_scalar(self._gpu)
                    host.work(job.python_ns)
