"""A data-parallel training loop: load, copy, forward, backward with all-reduces, optimizer."""

from contextlib import AbstractContextManager, nullcontext

from . import kernels
from .blocks import arithmetic, block_layers, output_layers
from .events import Copy
from .job import US, Framework
from .model import PINNED_BYTES_PER_NS, Model, move_activations, read_scalar, run_operator
from .runtime import Program, Runtime
from .stalls import in_data_loader, run_stalls

PAGEABLE_BYTES_PER_NS = 8
PREFETCHED_BATCHES = 2

_FRAMEWORK_FRAMES: dict[Framework, str] = {
    "trainer": "transformers/trainer.py(3654): training_step",
    "lightning": "lightning/pytorch/strategies/strategy.py(380): training_step",
    "deepspeed": "deepspeed/runtime/engine.py(1846): forward",
}
_FRAMEWORK_RANGES: dict[Framework, str] = {
    "fsdp": "FullyShardedDataParallel.forward",
    "ddp": "DistributedDataParallel.forward",
}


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
                if self._job.graph:
                    self._replay()
                else:
                    yield from self._train()
                if self._job.empty_cache_ns:
                    self._gpu.empty_cache(self._job.empty_cache_ns)
            if number in self._job.evaluation_steps:
                self._evaluate()
            if self._job.sync_each_step:
                with host.user_frame("train.py(55): log_loss"):
                    read_scalar(self._gpu)
                    host.work(self._job.python_ns)
        yield from self._gpu.end_step(number)

    def _train(self) -> Program:
        job = self._job
        for left in reversed(range(job.micro_batches)):
            with self._in_framework():
                self._model.forward()
            for layer in output_layers(job):
                self._model.run_layer(layer)
            yield from self._backward(job.ranks > 1 and not (job.no_sync and left))
        self._update_weights()

    def _replay(self) -> None:
        """Forward, backward and optimizer as one graph launch, on a single rank."""
        job = self._job
        layers = (kernels.PATCHES, *block_layers(job) * job.layers, *output_layers(job))
        forward = [layer.forward.kernel for layer in layers]
        backward = [layer.backward.kernel for layer in reversed(layers)]
        with self._host.library_frame("torch/cuda/graphs.py(86): replay"):
            self._gpu.launch_graph([*forward, *backward, kernels.ADAM.kernel])

    def _in_framework(self) -> AbstractContextManager[object]:
        framework = self._job.framework
        if framework is None:
            return nullcontext()
        if framework in _FRAMEWORK_FRAMES:
            return self._host.library_frame(_FRAMEWORK_FRAMES[framework])
        return self._host.range(_FRAMEWORK_RANGES[framework])

    def _evaluate(self) -> None:
        model = Model(self._gpu, training=False)
        with self._host.user_frame("train.py(72): evaluate"):
            for _ in range(self._job.evaluation_batches):
                model.forward()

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
            elif job.copy == "ahead":
                gpu.wait_for("compute", "copy")
                gpu.copy_async(copy, job.copy_ns, "copy")
            else:
                gpu.copy_async(copy, job.copy_ns, "copy")
                gpu.wait_for("compute", "copy")
            host.work(1 * US)

    def _backward(self, reduces: bool) -> Program:
        host = self._host
        with (
            host.library_frame("torch/_tensor.py(570): backward"),
            host.library_frame("torch/autograd/graph.py(814): _engine_run_backward"),
            host.backward_thread(),
        ):
            while self._model.tape:
                layer, sequence, begins_block, ends_block = self._model.tape.pop()
                with host.operator(
                    f"autograd::engine::evaluate_function: {layer.node}", sequence=sequence
                ):
                    with host.operator(layer.node, sequence=sequence):
                        if ends_block:
                            self._restore_activations()
                        run_operator(self._gpu, layer.backward)
                    if reduces and begins_block:
                        yield from self._reduce_gradients()
                    if reduces and not self._model.tape:
                        self._gpu.wait_for("compute", "communication")

    def _restore_activations(self) -> None:
        if self._job.offload_ns:
            move_activations(self._gpu, "HtoD")
        if self._job.recompute:
            with self._host.library_frame("torch/utils/checkpoint.py(1512): recompute_fn"):
                for layer in block_layers(self._job):
                    run_operator(self._gpu, layer.forward)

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
            count = self._job.optimizer_kernels
            for index in range(count):
                run_operator(self._gpu, arithmetic(index, self._job.optimizer_weight / count))
            if not count:
                run_operator(self._gpu, kernels.ADAM)
