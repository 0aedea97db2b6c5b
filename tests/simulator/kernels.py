"""The operators that simulated models run, and the kernel behind each on both vendors."""

from dataclasses import dataclass

Shapes = tuple[tuple[int, ...], ...]

FULL_GRID = 864


@dataclass(frozen=True)
class Kernel:
    kernel_class: str
    nvidia: str
    amd: str
    weight: float = 1.0  # Duration, in units of Job.kernel_ns.
    call: str = "cudaLaunchKernel"
    blocks: int = FULL_GRID

    def name(self, vendor: str) -> str:
        return self.amd if vendor == "amd" else self.nvidia


@dataclass(frozen=True)
class Operator:
    name: str
    kernel: Kernel
    shapes: Shapes
    before: tuple[Kernel, ...] = ()  # What its library launches around the kernel.
    after: tuple[Kernel, ...] = ()


@dataclass(frozen=True)
class Layer:
    """A leaf nn.Module: its forward operator, and the autograd node that reverses it."""

    module: str
    frame: str
    forward: Operator
    node: str
    backward: Operator


def _portable(kernel_class: str, name: str, weight: float) -> Kernel:
    return Kernel(kernel_class, name, name, weight)


def elementwise(functor: str, weight: float = 0.25) -> Kernel:
    arguments = f"at::native::{functor}, std::array<char*, 2ul> "
    name = f"void at::native::vectorized_elementwise_kernel<4, {arguments}>(int, {arguments})"
    return _portable("elementwise", name, weight)


def _gemm(layout: str, tensile_layout: str, weight: float) -> Kernel:
    return Kernel(
        "gemm",
        f"ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_{layout}",
        f"Cijk_{tensile_layout}_BBS_BH_MT128x128x32_MI16x16x1_SN_GRVW4_WG32_8_1",
        weight,
    )


def _convolution(direction: str, miopen_direction: str) -> Kernel:
    return Kernel(
        "convolution",
        f"sm80_xmma_{direction}_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc_execute_kernel",
        f"igemm_{miopen_direction}_gtcx3_nhwc_bf16_bx0_ex1_bt128x128x32",
    )


def _native(kernel_class: str, function: str, weight: float) -> Kernel:
    return _portable(kernel_class, f"void at::native::(anonymous namespace)::{function}", weight)


_TOKENS = (32, 196, 768)
_ROWS = (6272, 768)
_HEADS = (32, 12, 196, 64)
_IMAGES = ((32, 3, 224, 224), (768, 3, 16, 16))
_LOGITS = (32, 1000)

PATCHES = Layer(
    "Conv2d",
    "torch/nn/modules/conv.py(553): forward",
    Operator("aten::convolution", _convolution("fprop", "fwd"), _IMAGES),
    "ConvolutionBackward0",
    Operator("aten::convolution_backward", _convolution("wgrad", "wrw"), _IMAGES),
)
NORM = Layer(
    "LayerNorm",
    "torch/nn/modules/normalization.py(216): forward",
    Operator(
        "aten::native_layer_norm",
        _native("reduction", "vectorized_layer_norm_kernel<c10::BFloat16, float>(int)", 0.5),
        (_TOKENS, (768,), (768,)),
    ),
    "NativeLayerNormBackward0",
    Operator(
        "aten::native_layer_norm_backward",
        _native("reduction", "layer_norm_grad_input_kernel<c10::BFloat16, float>(int)", 0.5),
        (_TOKENS, _TOKENS),
    ),
)
ATTENTION = Layer(
    "MultiheadAttention",
    "torch/nn/modules/activation.py(1139): forward",
    Operator(
        "aten::_flash_attention_forward",
        Kernel("attention", "void pytorch_flash::flash_fwd_kernel<64, 128, 128>()", "attn_fwd"),
        (_HEADS, _HEADS, _HEADS),
    ),
    "ScaledDotProductFlashAttentionBackward0",
    Operator(
        "aten::_flash_attention_backward",
        Kernel(
            "attention",
            "void pytorch_flash::flash_bwd_dq_dk_dv_loop_kernel<64, 128, 128>()",
            "bwd_kernel_dk_dv",
            2.0,
        ),
        (_HEADS, _HEADS, _HEADS, _HEADS),
    ),
)
LINEAR = Layer(
    "Linear",
    "torch/nn/modules/linear.py(124): forward",
    Operator("aten::addmm", _gemm("tn", "Alik_Bljk", 2.0), ((768,), _ROWS, (768, 768))),
    "AddmmBackward0",
    Operator("aten::mm", _gemm("nt", "Ailk_Bjlk", 4.0), ((768, 6272), _ROWS)),
)
GELU = Layer(
    "GELU",
    "torch/nn/modules/activation.py(733): forward",
    Operator("aten::gelu", elementwise("GeluCUDAKernelImpl"), (_TOKENS,)),
    "GeluBackward0",
    Operator("aten::gelu_backward", elementwise("GeluBackwardCUDAKernelImpl"), (_TOKENS,) * 2),
)


def _triton(name: str) -> Operator:
    return Operator(name, Kernel("fused", name, name, 0.25, "cuLaunchKernel"), (_TOKENS,))


FUSED_GELU = Layer(
    "GELU",
    "torch/_inductor/output_code.py(460): __call__",
    _triton("triton_poi_fused_addmm_gelu_0"),
    "CompiledFunctionBackward",
    _triton("triton_poi_fused_gelu_backward_1"),
)
LOSS = Layer(
    "CrossEntropyLoss",
    "torch/nn/modules/loss.py(1294): forward",
    Operator(
        "aten::_log_softmax",
        _native("reduction", "softmax_warp_forward<float, 10, true>(float*)", 0.25),
        (_LOGITS,),
    ),
    "LogSoftmaxBackward0",
    Operator(
        "aten::_log_softmax_backward_data",
        _native("reduction", "softmax_warp_backward<float, 10, true>(float*)", 0.25),
        (_LOGITS, _LOGITS),
    ),
)
ADAM = Operator(
    "aten::_fused_adamw_",
    _native("optimizer", "multi_tensor_apply_kernel<FusedAdamMathFunctor<float, 4> >()", 1.0),
    (),
)
ARGMAX = Operator(
    "aten::argmax",
    _portable("reduction", "void at::native::reduce_kernel<512, 1, ArgMaxOps<float> >()", 0.5),
    (_LOGITS,),
)
ALL_REDUCE = Kernel(
    "collective",
    "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)",
    "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)",
    call="cudaLaunchKernelExC",
)
