"""The layers of a job's model, in the forms that its knobs choose: well written or wasteful."""

from dataclasses import replace
from functools import lru_cache

from . import kernels
from .job import Job
from .kernels import Kernel, Layer, Operator, Shapes

HIDDEN = 768
DECODE_BATCH = 8
HALF_BYTES_SPEEDUP = 1.6  # Of kernels that are bound by memory, from 32 bits to 16.

_SCORES = ((384, 196, 196),)
_ARITHMETIC = ("mul", "add", "tanh", "pow", "div", "sub", "neg", "exp")
_PRODUCTS = {
    "fp32": ("ampere_sgemm_128x64_tn", "Cijk_Alik_Bljk_S_B_Bias_MT128x128x16_MI16x16x1_SN"),
    "tf32": (
        "sm80_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x16",
        "Cijk_Alik_Bljk_S_MX_B_Bias_MT128x128x16_MI16x16x1_SN",
    ),
    "fp8": (
        "sm89_xmma_gemm_e4m3bf16_e4m3f32_f32_tn_n_tilesize64x128x64",
        "Cijk_Alik_Bljk_F8BS_BH_Bias_MT64x16x128_MI16x16x1_SN",
    ),
    "unaligned": (
        "void cutlass::Kernel2<cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1>(Params)",
        "Cijk_Alik_Bljk_BBS_BH_MT128x128x32_MI16x16x1_SN_GRVW1_WG32_8_1",
    ),
}
_TO_NHWC = Kernel(
    "copy",
    "void cudnn::engines_precompiled::nchwToNhwcKernel<__nv_bfloat16, float>(int)",
    "batched_transpose_32x32_half",
)
_TO_NCHW = replace(_TO_NHWC, nvidia=_TO_NHWC.nvidia.replace("nchwToNhwc", "nhwcToNchw"))


def _product(kind: str, weight: float) -> Kernel:
    return Kernel("gemm", *_PRODUCTS[kind], weight)


def _changed(layer: Layer, forward: Kernel, backward: Kernel) -> Layer:
    return replace(
        layer,
        forward=replace(layer.forward, kernel=forward),
        backward=replace(layer.backward, kernel=backward),
    )


def _scaled(layer: Layer, factor: float, blocks: int = kernels.FULL_GRID) -> Layer:
    forward, backward = (
        replace(kernel, weight=kernel.weight * factor, blocks=blocks)
        for kernel in (layer.forward.kernel, layer.backward.kernel)
    )
    return _changed(layer, forward, backward)


def arithmetic(index: int, weight: float, shapes: Shapes = ()) -> Operator:
    """One of PyTorch's generic elementwise operators."""
    name = _ARITHMETIC[index % len(_ARITHMETIC)]
    return Operator(f"aten::{name}", kernels.elementwise(f"{name}_kernel_cuda", weight), shapes)


def _arithmetic_layer(like: Layer, index: int, weight: float, shapes: Shapes) -> Layer:
    forward = arithmetic(index, weight, shapes)
    node = f"{forward.name.removeprefix('aten::').title()}Backward0"
    return replace(like, forward=forward, node=node, backward=arithmetic(index + 1, weight, shapes))


def _unfused_attention(score_weight: float) -> tuple[Layer, ...]:
    like = kernels.ATTENTION
    product = Operator(
        "aten::bmm",
        replace(kernels.LINEAR.forward.kernel, weight=0.6),
        ((384, 196, 64), (384, 64, 196)),
    )
    bmm = replace(like, forward=product, node="BmmBackward0", backward=product)
    bmm = _changed(bmm, product.kernel, replace(product.kernel, weight=1.2))
    softmax = replace(
        like,
        forward=Operator("aten::_softmax", kernels.LOSS.forward.kernel, _SCORES),
        node="SoftmaxBackward0",
        backward=Operator("aten::_softmax_backward_data", kernels.LOSS.backward.kernel, _SCORES),
    )
    scale, mask = (_arithmetic_layer(like, index, score_weight, _SCORES) for index in (0, 1))
    return (bmm, scale, mask, _scaled(softmax, score_weight / softmax.forward.kernel.weight), bmm)


def _convolution(conversion_weight: float) -> Layer:
    layer = _scaled(kernels.PATCHES, 2)
    if not conversion_weight:
        return layer
    into, back = (replace(kernel, weight=conversion_weight) for kernel in (_TO_NHWC, _TO_NCHW))
    return replace(
        layer,
        forward=replace(layer.forward, before=(into, into), after=(back,)),
        backward=replace(layer.backward, before=(into, into), after=(back,)),
    )


def _mixer(job: Job) -> tuple[Layer, ...]:
    if job.mixer == "convolution":
        return (_convolution(job.conversion_weight),)
    if job.mixer == "unfused-attention":
        return _unfused_attention(job.score_weight)
    return (kernels.ATTENTION,)


def _linear(job: Job) -> tuple[Layer, ...]:
    layer = kernels.LINEAR
    if job.program == "decode":
        thin = ((4096,), (DECODE_BATCH, 4096), (4096, 4096))
        layer = replace(layer, forward=replace(layer.forward, shapes=thin))
    if job.looped_calls:
        return (_scaled(layer, job.looped_share, job.small_grid),) * job.looped_calls
    return (layer,)


def _activation(job: Job) -> tuple[Layer, ...]:
    if job.fused_activation:
        return (kernels.FUSED_GELU,)
    if job.activation_kernels == 1:
        return (kernels.GELU,)
    gelu = kernels.GELU.forward
    return tuple(
        _arithmetic_layer(kernels.GELU, index, gelu.kernel.weight, gelu.shapes)
        for index in range(job.activation_kernels)
    )


def _in_precision(job: Job, layer: Layer) -> Layer:
    forward, backward = layer.forward.kernel, layer.backward.kernel
    if job.precision == "bf16":
        return layer
    if forward.kernel_class != "gemm":
        return layer if job.precision == "fp8" else _scaled(layer, HALF_BYTES_SPEEDUP)
    return _changed(
        layer,
        _product(job.precision, forward.weight * job.precision_factor),
        _product(job.precision, backward.weight * job.precision_factor),
    )


@lru_cache(maxsize=8)
def block_layers(job: Job) -> tuple[Layer, ...]:
    layers = (kernels.NORM, *_mixer(job), *_linear(job), *_activation(job))
    return tuple(_in_precision(job, layer) for layer in layers)


def output_layers(job: Job) -> tuple[Layer, ...]:
    """The loss, after the product onto the vocabulary if there is one."""
    if not job.vocabulary:
        return (kernels.LOSS,)
    rows, width = job.tokens, job.vocabulary
    weight = 2 * rows * HIDDEN * width / (job.vocabulary_tflops * 1e3) / job.kernel_ns
    aligned = replace(kernels.LINEAR.forward.kernel, weight=weight)
    kernel = _product("unaligned", weight) if width % 8 else aligned
    head = replace(
        kernels.LINEAR,
        forward=Operator("aten::mm", kernel, ((rows, HIDDEN), (HIDDEN, width))),
        node="MmBackward0",
        backward=Operator("aten::mm", kernel, ((rows, width), (width, HIDDEN))),
    )
    return (head, kernels.LOSS)


def branch_operator(job: Job) -> Operator:
    """A product that leaves room on the GPU for another."""
    return _scaled(kernels.LINEAR, 1, job.small_grid).forward
