#include "analysis/roles.h"

#include <stdlib.h>

#include "base/text.h"

#define INHERITED PI_CAUSE_INHERITED

/* In each table the first match wins. */
struct rule {
    const char *patterns;
    uint8_t cause;
    uint8_t trait;
    uint8_t anchor;
};

static const struct rule call_rules[] = {
    {"^clFinish$|^clWaitForEvents$", PI_CAUSE_SYNC, PI_TRAIT_WAIT, 0},
    {"^clEnqueueNDRangeKernel$|^clEnqueueTask$", PI_CAUSE_LAUNCH, PI_TRAIT_KERNEL_LAUNCH, 0},
    {"^clCreateBuffer$|^clReleaseMemObject$|^clSVMAlloc$", PI_CAUSE_ALLOCATOR, 0, 0},
    {"^clBuildProgram$|^clCompileProgram$|^clLinkProgram$", PI_CAUSE_COMPILE, 0, 0},
    {" (blocking)$", PI_CAUSE_SYNC, 0, 0},
    {"^clEnqueue", PI_CAUSE_LAUNCH, PI_TRAIT_COPY, 0},
    {"DeviceSynchronize|CtxSynchronize|ThreadSynchronize", PI_CAUSE_SYNC, PI_TRAIT_DEVICE_WAIT, 0},
    {"Synchronize", PI_CAUSE_SYNC, PI_TRAIT_WAIT, 0},
    {"GraphLaunch", PI_CAUSE_LAUNCH, PI_TRAIT_KERNEL_LAUNCH, PI_ANCHOR_GRAPH},
    {"LaunchKernel|LaunchCooperativeKernel|^cudaLaunch$", PI_CAUSE_LAUNCH, PI_TRAIT_KERNEL_LAUNCH,
     0},
    {"^cudaFree$|^cuMemFree$|^hipFree$", PI_CAUSE_ALLOCATOR, PI_TRAIT_FREE, 0},
    {"StreamWaitEvent", PI_CAUSE_LAUNCH, PI_TRAIT_STREAM_WAIT, 0},
    {"Malloc|Free|HostAlloc|MemAlloc|HostRegister|HostUnregister|MemCreate|MemMap|MemUnmap|"
     "MemRelease|MemSetAccess",
     PI_CAUSE_ALLOCATOR, 0, 0},
    {"ModuleLoad|LibraryLoad|GraphInstantiate", PI_CAUSE_COMPILE, 0, 0},
    {"BeginCapture", PI_CAUSE_LAUNCH, PI_TRAIT_BEGIN_CAPTURE, 0},
    {"EndCapture", PI_CAUSE_LAUNCH, PI_TRAIT_END_CAPTURE, 0},
    {"MemcpyAsync|MemcpyPeerAsync|DAsync|HAsync|SymbolAsync|BatchAsync", PI_CAUSE_LAUNCH,
     PI_TRAIT_COPY, 0},
    {"Memcpy", PI_CAUSE_SYNC, 0, 0},
};

static const struct rule system_rules[] = {
    {"^MPI_Init|^MPI_Finalize|^MPI_File_", PI_CAUSE_OTHER, 0, 0},
    {"^MPI_", PI_CAUSE_COMMUNICATION, 0, 0},
    {"^read$|^readv$|^pread|^fread|^fgets", PI_CAUSE_INPUT, 0, 0},
    {"^pthread_cond_|^pthread_join|^pthread_barrier|^sem_|^futex|poll|select$", INHERITED,
     PI_TRAIT_BLOCKED, 0},
};

/* For ranges and operators alike: frameworks mark the same things as either. */
static const struct rule marked_rules[] = {
    {"^backend_compile|^lower_sharding_computation|^lower_parallel_callable|^trace_to_jaxpr|^pjit_"
     "trace|Client::Compile|^XlaCompile|^XLA compil|^tf.function "
     "tracing|^session_initialization$|^model_loading_",
     PI_CAUSE_COMPILE, 0, 0},
    /* On the threads to which XLA hands parts of a compilation. */
    {"^CompileToBackendResult|^CompileSingleModule|^CompileModuleToLlvmIr|^OptimizeHloModule",
     PI_CAUSE_COMPILE, 0, 0},
    {"^PjitFunction(|^PmapFunction|^JaxCompiledFunction(", PI_CAUSE_LAUNCH, PI_TRAIT_DISPATCH,
     PI_ANCHOR_RANGE},
    {"::Await$|BlockHostUntilReady|BlockHostUntilDone|^np.asarray(jax.Array)|::ToLiteral|WaitReady",
     PI_CAUSE_SYNC, PI_TRAIT_WAIT, 0},
    {"^IteratorGetNext|:IteratorGetNext|^Iterator::|^MultiDeviceIteratorGetNext", PI_CAUSE_INPUT, 0,
     0},
    {"^DeviceMemAllocator::|^BFCAllocator::Extend", PI_CAUSE_ALLOCATOR, 0, 0},
    {"^model_run$", INHERITED, 0, PI_ANCHOR_NAMED_STEP},
    {"^enumerate(DataLoader)", PI_CAUSE_INPUT, 0, PI_ANCHOR_LOADER},
    {"enumerate(DataPipe)|_dataloader_next|## next_batch ##", PI_CAUSE_INPUT, 0, 0},
    {"^Optimizer.step#", PI_CAUSE_LAUNCH, 0, PI_ANCHOR_OPTIMIZER},
    {"^step[|run_training_batch$", INHERITED, 0, PI_ANCHOR_FRAMEWORK},
    {"^Python GC", PI_CAUSE_GC, PI_TRAIT_HOLDS_ALL_THREADS, 0},
    {"^MPI_Init|^MPI_Finalize|^MPI_File_", PI_CAUSE_OTHER, 0, 0},
    {"^MPI_", PI_CAUSE_COMMUNICATION, 0, 0},
    {"^gloo:", PI_CAUSE_COMMUNICATION, PI_TRAIT_HOLDS_ALL_THREADS, 0},
    {"(dynamo_timed)|_compile.compile_inner|entire_frame_compile|"
     "^compile_fx|^GraphLowering.|^dynamo$",
     PI_CAUSE_COMPILE, 0, 0},
    {"^aten::item$|^aten::_local_scalar_dense$|^aten::is_nonzero$", PI_CAUSE_SYNC,
     PI_TRAIT_TENSOR_OPERATOR, 0},
    {"^aten::argmax$|^aten::multinomial$", PI_CAUSE_LAUNCH, PI_TRAIT_TENSOR_OPERATOR,
     PI_ANCHOR_TOKEN},
    {"^aten::|^c10d::", PI_CAUSE_LAUNCH, PI_TRAIT_TENSOR_OPERATOR, 0},
    {"^autograd::engine::evaluate_function|Backward$|Backward0$|Backward1$", PI_CAUSE_LAUNCH,
     PI_TRAIT_BACKWARD, 0},
    {"^nccl|^Optimizer.|^TorchDynamo|^Torch-Compiled|^## Call CompiledFxGraph|^FSDP::|"
     "^FullyShardedDataParallel._",
     PI_CAUSE_LAUNCH, 0, 0},
};

/* Tested on "file: function" of library code. */
static const struct {
    const char *files;
    const char *functions; /* NULL for all. */
    uint8_t cause;
} frame_rules[] = {
    {"^torch/utils/data/|^webdataset/|^datasets/|^nvidia/dali/", NULL, PI_CAUSE_INPUT},
    {"^torchvision/transforms/|^torchvision/io/|^torchvision/datasets/|^transformers/"
     "image_transforms|"
     "^transformers/data/data_collator",
     NULL, PI_CAUSE_INPUT},
    {"^transformers/", "^preprocess$|^get_batch_samples$", PI_CAUSE_INPUT},
    {"^accelerate/data_loader.py", "^__iter__$|^_fetch_batches$", PI_CAUSE_INPUT},
    {"^torch/profiler/|^torch/autograd/profiler",
     "^step$|^start$|^stop$|^__enter__$|^__exit__$|^start_trace$|^stop_trace$|^_start_trace$|"
     "^_transit_action$|^export_chrome_trace$",
     PI_CAUSE_PROFILER},
    {"profileinsight_hook/", "^after_step$|^on_beat$", PI_CAUSE_PROFILER},
    {"^torch/_dynamo/convert_frame.py", "^_compile$|^compile_inner$", PI_CAUSE_COMPILE},
    {"^torch/_inductor/compile_fx.py", "^compile_fx|^_compile_fx|^fx_codegen", PI_CAUSE_COMPILE},
    {"^triton/|^torch/_inductor/runtime/",
     "^compile$|^_do_compile$|^_bench$|^precompile$|^benchmark_all_configs$", PI_CAUSE_COMPILE},
    {"^jax/profiler.py", "^start_trace$|^stop_trace$", PI_CAUSE_PROFILER},
    {"^jax/pjit.py|^jax/pxla.py|^jax/compiler.py|^jax/partial_eval.py",
     "^compile$|^backend_compile|^trace_to_jaxpr", PI_CAUSE_COMPILE},
    {"^jax/api.py|^jax/array.py", "block_until_ready$|^try_to_block$|^device_get$|^_value$",
     PI_CAUSE_SYNC},
    {"^tensorflow/iterator_ops.py|^grain/|^tensorflow_datasets/", NULL, PI_CAUSE_INPUT},
    {"^tensorflow/polymorphic_function.py|^tensorflow/tracing_compilation.py",
     "^_initialize$|^_create_concrete_function$", PI_CAUSE_COMPILE},
    {"^vllm/", "^_process_input_queue$|^dequeue$", PI_CAUSE_REQUESTS},
    {"^sglang/", "^recv_requests$|^maybe_sleep", PI_CAUSE_REQUESTS},
    {"^torch/cuda/memory.py", "^empty_cache$", PI_CAUSE_ALLOCATOR},
    {"^torch/distributed/distributed_c10d.py", "barrier$|_object$|_object_list$",
     PI_CAUSE_COMMUNICATION},
    {"^torch/serialization.py|^torch/distributed/checkpoint/|^torch/utils/tensorboard/", NULL,
     PI_CAUSE_OTHER},
};

static bool apply(const struct rule *rules, size_t count, const char *name, struct pi_role *role)
{
    for (size_t i = 0; i < count; i++) {
        if (pi_matches(name, rules[i].patterns)) {
            *role = (struct pi_role){rules[i].cause, rules[i].anchor, rules[i].trait, 0};
            return true;
        }
    }
    return false;
}

/* A user's own name, in lower case and without anything else. */
struct letters {
    char text[48];
};

static struct letters letters_of(const char *name)
{
    struct letters letters = {""};
    for (size_t length = 0; *name && length + 1 < sizeof letters.text; name++)
        if (pi_is_letter(*name))
            letters.text[length++] = pi_to_lower(*name);
    return letters;
}

static bool names_loading(const char *letters)
{
    return pi_matches(letters,
                      "^dataload|^loaddata$|^loadbatch$|^getbatch$|^nextbatch$|^fetchbatch$|"
                      "^datafetch|^fetchdata$|^batchgenerator$");
}

static struct pi_role role_of_frame(const char *name)
{
    struct pi_frame frame;
    if (pi_starts_with(name, "nn.Module: "))
        return (struct pi_role){.cause = PI_CAUSE_LAUNCH, .trait = PI_TRAIT_MODULE};
    if (pi_matches(name, "^Python GC|^<built-in function collect>"))
        return (struct pi_role){.cause = PI_CAUSE_GC, .trait = PI_TRAIT_HOLDS_ALL_THREADS};
    if (!pi_parse_frame(name, &frame)) {
        bool is_torch = pi_matches(name, "of Tensor object|of type object|of PyCapsule object");
        bool sleeps = pi_starts_with(name, "<built-in function sleep>");
        return (struct pi_role){.cause = is_torch ? PI_CAUSE_LAUNCH
                                         : sleeps ? PI_CAUSE_OTHER
                                                  : INHERITED};
    }
    struct pi_role role = {.cause = INHERITED, .owner = (uint8_t)frame.owner};
    if (frame.owner == PI_OWNER_USER) {
        /* Native code has no DataLoader to be known by, only the names of its functions. */
        bool loads = !strstr(name, ".py") && names_loading(letters_of(frame.function).text);
        role.cause = loads ? PI_CAUSE_INPUT : PI_CAUSE_OTHER;
        return role;
    }
    if (frame.owner == PI_OWNER_TORCH || frame.owner == PI_OWNER_FRAMEWORK)
        role.cause = PI_CAUSE_LAUNCH;
    /* Decorators and dispatchers would hide the line that they call. */
    if (pi_matches(frame.function,
                   "wrapper$|^wrapped|^inner$|^decorat|_call_impl$|^_fn$|^new_forward$"))
        role.owner = PI_OWNER_NOBODY;
    char file[256] = "";
    for (size_t i = 0; i < frame.file_length && i + 1 < sizeof file; i++)
        file[i] = (char)(frame.file[i] == '\\' ? '/' : frame.file[i]);
    for (size_t i = 0; i < PI_COUNT(frame_rules); i++)
        if (pi_matches(file, frame_rules[i].files) &&
            (!frame_rules[i].functions || pi_matches(frame.function, frame_rules[i].functions)))
            role.cause = frame_rules[i].cause;
    role.trait = role.cause == PI_CAUSE_SYNC ? PI_TRAIT_WAIT : PI_TRAIT_PLAIN;
    return role;
}

/* A user's own range, by the letters of its name. */
static struct pi_role role_of_range(const char *name)
{
    struct letters own = letters_of(name);
    const char *letters = own.text;
    if (pi_matches(letters, "^step$|^iter$|^iteration$|^batch$|^token$|^trainstep$|^trainingstep$|"
                            "^trainiter$|^trainiteration$|^trainbatch$|^decodestep$|^globalstep$|"
                            "^inferencestep$|^timestep$|^profilerstep$"))
        return (struct pi_role){.cause = INHERITED, .anchor = PI_ANCHOR_NAMED_STEP};
    if (names_loading(letters))
        return (struct pi_role){.cause = PI_CAUSE_INPUT, .anchor = PI_ANCHOR_RANGE};
    bool is_part_of_model = pi_matches(letters, "layer|block|^expert");
    return (struct pi_role){.cause = INHERITED,
                            .anchor = is_part_of_model ? PI_ANCHOR_NONE : PI_ANCHOR_RANGE};
}

struct pi_role pi_role_of(const char *name, enum pi_span_kind kind)
{
    struct pi_role role = {.cause = PI_CAUSE_LAUNCH};
    if (kind == PI_SPAN_FRAME)
        return role_of_frame(name);
    if (kind == PI_SPAN_SYSTEM) {
        role.cause = INHERITED;
        apply(system_rules, PI_COUNT(system_rules), name, &role);
        return role;
    }
    if (kind == PI_SPAN_CALL) {
        apply(call_rules, PI_COUNT(call_rules), name, &role);
        return role;
    }
    if (pi_starts_with(name, "execute_") && strstr(name, "context_") && strstr(name, "generation_"))
        return (struct pi_role){.cause = PI_CAUSE_LAUNCH, .anchor = PI_ANCHOR_FRAMEWORK};
    if (apply(marked_rules, PI_COUNT(marked_rules), name, &role) || kind == PI_SPAN_OPERATOR)
        return role;
    return role_of_range(name);
}

static int64_t count_after(const char *name, const char *label)
{
    const char *at = strstr(name, label);
    return at ? pi_max(pi_min(strtol(at + strlen(label), NULL, 10), INT32_MAX), 0) : 0;
}

int64_t pi_batch_size_of(const char *name)
{
    return count_after(name, "context_") + count_after(name, "generation_") +
           count_after(name, " bs=");
}

enum pi_step_class pi_step_class_of(const char *name)
{
    bool prefills =
        count_after(name, "context_") > 0 || pi_matches(name, "^step[EXTEND|^step[MIXED");
    bool decodes = count_after(name, "generation_") > 0 ||
                   pi_matches(name, "^step[DECODE|^step[MIXED|^step[TARGET_VERIFY");
    if (prefills)
        return decodes ? PI_STEP_MIXED : PI_STEP_PREFILL;
    return decodes ? PI_STEP_DECODE : PI_STEP_PLAIN;
}

const char *pi_step_class_name(enum pi_step_class kind)
{
    static const char *const names[] = {"step", "prefill", "decode", "mixed"};
    return names[kind];
}

size_t pi_name_stem_length(const char *name)
{
    size_t length = strlen(name);
    size_t stem = length;
    /* An offset, as in "main+0x44", names a place and counts nothing. */
    const char *offset = strstr(name, "+0x");
    if (offset && !offset[3 + strspn(offset + 3, "0123456789abcdef")])
        return length;
    while (stem > 0 && pi_is_digit(name[stem - 1]))
        stem--;
    while (stem > 0 && stem < length && strchr(" _#:-=", name[stem - 1]))
        stem--;
    return stem > 0 ? stem : length;
}
