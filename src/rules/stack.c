/* Which frameworks the job uses, from the names of its spans and kernels. */
#include "rules/pricing.h"

struct sign {
    unsigned bits;
    const char *patterns;
};

static const struct sign signs[] = {
    {PI_USES_PYTORCH, "^aten::|^autograd::|^Optimizer.|^nn.Module: |torch/|^execute_context_"},
    {PI_USES_JAX, "^PjitFunction|jax/_src/|XlaModule:#hlo_module=jit_"},
    {PI_USES_TENSORFLOW, "^EagerExecute|^ExecutorState::|^SessionRun|^TFE_|^FunctionRun"},
    {PI_USES_TRAINER, "transformers/trainer.py("},
    {PI_USES_LIGHTNING, "lightning/pytorch/|pytorch_lightning/|^[pl][|run_training_batch"},
    {PI_USES_DEEPSPEED, "deepspeed/runtime/|DeepSpeedEngine"},
    {PI_USES_FSDP, "^FullyShardedDataParallel|^FSDP::|torch/distributed/fsdp/"},
    {PI_USES_DDP, "DistributedDataParallel|torch::distributed::reducer"},
    {PI_USES_VLLM, "vllm/|^execute_context_"},
    {PI_USES_SGLANG, "sglang/|^step["},
    {PI_USES_TRANSFORMERS, "transformers/models/"},
    {PI_USES_COMPILER, "^Torch-Compiled|^CompiledFunction|^## Call CompiledFxGraph|^triton_poi_"},
    {PI_USES_GRAPHS, "GraphLaunch$"},
    {PI_USES_ROCM, "^hipLaunch|^hipModule|^hipExt|^hipGraph|^hipMemcpy"},
    {PI_USES_OPENCL, "^clEnqueue"},
    {PI_USES_BACKWARD, "^autograd::engine|Backward$|Backward0$"},
    {PI_USES_LOADER, "^enumerate(DataLoader)"},
    {PI_USES_WORKERS, "_MultiProcessingDataLoaderIter"},
};

/* A profile without the host's spans still has these. */
static const struct sign kernel_signs[] = {
    {PI_USES_PYTORCH, "at::native|2at6native|at_cuda_detail|^triton_poi_fused|^triton_red_fused|^"
                      "triton_per_fused|vllm::"},
    {PI_USES_JAX, "^loop_add_fusion|^loop_multiply_fusion|^loop_convert_fusion|^input_reduce_"
                  "fusion|^wrapped_|^gemm_fusion_dot"},
    {PI_USES_TENSORFLOW, "tensorflow::|EigenMetaKernel"},
    {PI_USES_ONNX, "onnxruntime"},
    {PI_USES_ROCM, "^__amd_rocclr_|^Cijk_"},
};

static unsigned add_signs(unsigned stack, const char *name, const struct sign *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(stack & list[i].bits) && pi_matches(name, list[i].patterns))
            stack |= list[i].bits;
    return stack;
}

unsigned pi_detect_stack(const struct pi_analysis *analysis)
{
    static const unsigned frameworks[] = {[PI_FRAMEWORK_PYTORCH] = PI_USES_PYTORCH,
                                          [PI_FRAMEWORK_XLA] = PI_USES_JAX,
                                          [PI_FRAMEWORK_ONNX] = PI_USES_ONNX};
    const struct pi_profile *profile = analysis->profile;
    unsigned stack = 0;
    for (uint32_t name = 0; name < analysis->surveyed_names; name++) {
        if (pi_is_span_name(analysis, name))
            stack = add_signs(stack, pi_profile_text(profile, name), signs, PI_COUNT(signs));
        if (!analysis->kernel_roles[name].is_known)
            continue;
        stack =
            add_signs(stack, pi_profile_text(profile, name), kernel_signs, PI_COUNT(kernel_signs));
        if (analysis->summary->coverage.operators == 0 &&
            pi_matches(pi_profile_text(profile, name), "backward|wgrad|multi_tensor_apply"))
            stack |= PI_USES_BACKWARD;
    }
    for (size_t i = 0; i < profile->devices.count; i++)
        stack |= pi_matches(pi_profile_text(profile, profile->devices.items[i].name),
                            "^AMD|^gfx|Radeon|Instinct")
                     ? PI_USES_ROCM
                     : 0;
    stack |= frameworks[profile->origin.framework] | (profile->origin.is_rocm ? PI_USES_ROCM : 0);
    /* TensorFlow uses XLA too, and SGLang borrows vLLM's layers. */
    stack &= stack & PI_USES_TENSORFLOW ? ~(unsigned)PI_USES_JAX : ~0U;
    return stack & PI_USES_SGLANG ? stack & ~(unsigned)PI_USES_VLLM : stack;
}
