"""A data-parallel training loop: load, copy, forward, backward with all-reduces, optimizer."""

from . import kernels
from .events import Copy
from .job import US
from .model import Model, read_scalar, run_operator
from .runtime import Program, Runtime
from .stalls import in_data_loader, run_stalls

PINNED_BYTES_PER_NS = 24
PAGEABLE_BYTES_PER_NS = 8
PREFETCHED_BATCHES = 2


class Training:
    def __init__(self, gpu: Runtime) -> None:
        self._gpu = gpu
        self._host = gpu.host
        self._job = gpu.job
        self._model = Model(gpu, training=True)
        self._batch_ready_ns = 0

    def step(self, number: int) -> Program:
        host = self._host
        with host.step_marker(number):
            self._load_batch()
            run_stalls(host, number)
            with host.user_frame("train.py(40): train_step"):
                host.work(self._job.python_ns)
                self._copy_batch()
                self._model.forward()
                self._model.run_layer(kernels.LOSS)
                yield from self._backward()
                self._update_weights()
            if self._job.sync_each_step:
                with host.user_frame("train.py(55): log_loss"):
                    read_scalar(self._gpu)
                    host.work(self._job.python_ns)
        yield from self._gpu.end_step(number)

    def _load_batch(self) -> None:
        host, job = self._host, self._job
        with in_data_loader(host):
            if job.loader_workers:
                interval_ns = host.vary(job.load_ns / job.loader_workers)
                # Workers pause once their queue is full, which caps their head start.
                earliest_ns = host.now_ns - PREFETCHED_BATCHES * interval_ns
                self._batch_ready_ns = max(self._batch_ready_ns, earliest_ns) + interval_ns
                with host.library_frame("multiprocessing/queues.py(98): get"):
                    host.wait_until(self._batch_ready_ns)
            else:
                with host.user_frame("dataset.py(18): __getitem__"):
                    host.work(job.load_ns * 0.9)
                with host.operator("aten::stack"):
                    host.work(job.load_ns * 0.1)

    def _copy_batch(self) -> None:
        gpu, host, job = self._gpu, self._host, self._job
        pinned = job.copy != "pageable"
        rate = PINNED_BYTES_PER_NS if pinned else PAGEABLE_BYTES_PER_NS
        copy = Copy("HtoD", pinned, job.copy_ns * rate)
        with host.operator("aten::to"), host.operator("aten::copy_"):
            host.work(job.operator_ns)
            if job.copy == "pageable":
                gpu.copy_blocking(copy, job.copy_ns)
            elif job.copy == "pinned":
                gpu.copy_async(copy, job.copy_ns)
            else:
                gpu.copy_async(copy, job.copy_ns, "copy")
                gpu.wait_for("compute", "copy")
            host.work(1 * US)

    def _backward(self) -> Program:
        host, distributed = self._host, self._job.ranks > 1
        with (
            host.library_frame("torch/_tensor.py(570): backward"),
            host.library_frame("torch/autograd/graph.py(814): _engine_run_backward"),
            host.backward_thread(),
        ):
            while self._model.tape:
                layer, sequence = self._model.tape.pop()
                with host.operator(
                    f"autograd::engine::evaluate_function: {layer.node}", sequence=sequence
                ):
                    with host.operator(layer.node, sequence=sequence):
                        run_operator(self._gpu, layer.backward)
                    if distributed and layer is kernels.NORM:
                        yield from self._reduce_gradients()
                    if distributed and not self._model.tape:
                        self._gpu.wait_for("compute", "communication")

    def _reduce_gradients(self) -> Program:
        host = self._host
        with (
            host.operator("c10d::allreduce_"),
            host.operator("record_param_comms"),
            host.range("nccl:all_reduce"),
        ):
            yield from self._gpu.all_reduce(self._job.all_reduce_ns)

    def _update_weights(self) -> None:
        with (
            self._host.library_frame("torch/optim/optimizer.py(473): wrapper"),
            self._host.range("Optimizer.step#AdamW.step", "launch"),
        ):
            run_operator(self._gpu, kernels.ADAM)
