/* Which frameworks the job uses, from the names of its spans. */
#include "rules/pricing.h"

static const struct {
    unsigned bits;
    const char *patterns;
} signs[] = {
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
    {PI_USES_BACKWARD, "^autograd::engine|Backward$|Backward0$"},
    {PI_USES_LOADER, "^enumerate(DataLoader)"},
    {PI_USES_WORKERS, "_MultiProcessingDataLoaderIter"},
};

unsigned pi_detect_stack(const struct pi_analysis *analysis)
{
    unsigned stack = 0;
    for (uint32_t name = 0; name < analysis->surveyed_names; name++)
        for (size_t i = 0; i < PI_COUNT(signs) && pi_is_span_name(analysis, name); i++)
            if (!(stack & signs[i].bits) &&
                pi_matches(pi_profile_text(analysis->profile, name), signs[i].patterns))
                stack |= signs[i].bits;
    /* SGLang borrows vLLM's layers. */
    return stack & PI_USES_SGLANG ? stack & ~(unsigned)PI_USES_VLLM : stack;
}
