/* The rules word their fixes for PyTorch. These are the same fixes for jobs that do not use it. */
#include "rules/pricing.h"

/* In CUDA's terms, which also serve a framework that has no entry. */
static const struct {
    const char *rule;
    const char *title; /* NULL to keep the rule's. */
    const char *native;
    const char *jax;
    const char *tensorflow;
    const char *onnx;
} fixes[] = {
    {"input-pipeline", "Prepare the next input in the background",
     "ahead.push(std::async(load_batch, i + 8));  // 8 at a time, each into a pinned buffer",
     "batches = grain.DataLoader(..., worker_count=8)  # or tf.data's prefetch\n# and "
     "jax.device_put the next batch before this step's result is read",
     "dataset = dataset.map(f, num_parallel_calls=tf.data.AUTOTUNE)\ndataset = "
     "dataset.prefetch(tf.data.AUTOTUNE)",
     "ahead.append(pool.submit(load_batch, i + 8))  # 8 workers, while session.run works"},
    {"recompilation", NULL,
     "// load each module once at start-up, or export CUDA_MODULE_LOADING=EAGER",
     "# pad inputs to a few fixed shapes, and define jitted functions only "
     "once\njax.config.update(\"jax_explain_cache_misses\", True)  # names the cause",
     "@tf.function(input_signature=[...])  # or reduce_retracing=True\n# and pass tensors, not "
     "Python numbers",
     "# pad inputs to a few fixed shapes, and run each once before timing"},
    {"allocator-churn", NULL,
     "cudaMalloc(&buffer, bytes);  // once, before the loop\n// or cudaMallocAsync and "
     "cudaFreeAsync, which keep a pool",
     "unset XLA_PYTHON_CLIENT_ALLOCATOR  # the default one keeps its memory",
     "unset TF_GPU_ALLOCATOR  # the default one keeps its memory", NULL},
    {"pageable-copy", NULL,
     "cudaMallocHost(&host, bytes);  // once, in place of malloc\ncudaMemcpyAsync(to, from, bytes, "
     "cudaMemcpyDefault, stream);",
     "batch = jax.device_put(batch)  # one step ahead\nresult.copy_to_host_async()  # and read it "
     "a step later",
     "dataset = dataset.apply(tf.data.experimental.prefetch_to_device(\"/gpu:0\"))",
     "binding = session.io_binding()  # inputs and outputs stay on the "
     "GPU\nsession.run_with_iobinding(binding)"},
    {"host-sync", NULL,
     "// drop this wait: a stream keeps its kernels in order\ncudaMemcpyAsync(...);  "
     "// read results back once, after the loop",
     "losses.append(loss)  # no float(), print or block_until_ready in the "
     "step\njax.device_get(losses)  # every 100 steps",
     "metric.update_state(loss)  # no .numpy() in the step\nmodel.compile(..., "
     "steps_per_execution=32)",
     NULL},
    {"exposed-copy", NULL,
     "cudaMemcpyAsync(next, host, bytes, cudaMemcpyDefault, copy_stream);\nkernel<<<grid, block, "
     "0, stream>>>(current);\n// in chunks, from pinned memory; or keep the data on the GPU "
     "between steps",
     "next_batch = jax.device_put(next(batches))  # before this step runs",
     "dataset = dataset.apply(tf.data.experimental.prefetch_to_device(\"/gpu:0\"))", NULL},
    {"exposed-communication", NULL,
     "ncclAllReduce(..., comm, side_stream);  // launch independent kernels meanwhile\n// or send "
     "fewer, larger messages, in ncclGroupStart and ncclGroupEnd",
     "export XLA_FLAGS=--xla_gpu_enable_latency_hiding_scheduler=true\n# or a larger batch on each "
     "GPU",
     "tf.distribute.experimental.CommunicationOptions(bytes_per_pack=32 << 20)\n# or a larger "
     "batch on each GPU",
     NULL},
    {"layout-conversion", NULL, "// keep tensors in NHWC throughout: CUDNN_TENSOR_NHWC",
     "jax.lax.conv_general_dilated(..., dimension_numbers=(\"NHWC\", \"HWIO\", \"NHWC\"))",
     "keras.config.set_image_data_format(\"channels_last\")",
     "providers = [(\"CUDAExecutionProvider\", {\"prefer_nhwc\": 1})]"},
    {"no-tensor-cores", NULL,
     "cublasGemmEx(..., CUDA_R_16F, ..., CUBLAS_COMPUTE_32F, ...);  // 16-bit inputs\n// changes "
     "numerics",
     "x = x.astype(jnp.bfloat16)  # and the weights; or drop precision=\"highest\"\n# changes "
     "numerics",
     "keras.mixed_precision.set_global_policy(\"mixed_float16\")\n# changes numerics",
     "model = onnxconverter_common.float16.convert_float_to_float16(model)\n# changes numerics"},
    {"gemm-shape", NULL, "ld = (n + 63) / 64 * 64;  // pad each size and leading dimension",
     "size = (size + 63) // 64 * 64  # for the vocabulary and each layer's width",
     "size = (size + 63) // 64 * 64  # for the vocabulary and each layer's width", NULL},
    {"unfused-elementwise", NULL,
     "// merge these kernels into one, which keeps the values between them in registers",
     "step = jax.jit(step)  # around all of it, so that XLA fuses the chain",
     "@tf.function(jit_compile=True)", NULL},
    {"small-grid", NULL,
     "kernel<<<4 * multiProcessorCount, 256>>>(...);  // split the work more finely\n// or batch "
     "several calls into one, or run them on separate streams",
     "y = jax.vmap(f)(inputs)  # one call in place of a loop or scan\n# or raise the batch size",
     "y = tf.vectorized_map(f, inputs)  # or raise the batch size", "# raise the batch size"},
    {"launch-bound", NULL,
     "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\nlaunch_all(stream); "
     "cudaStreamEndCapture(stream, &graph);\ncudaGraphInstantiateWithFlags(&exec, graph, 0);  // "
     "these once\ncudaGraphLaunch(exec, stream);  // each step; or merge the kernels",
     "step = jax.jit(step)  # around all of it; jax.lax.scan for loops\n# a larger batch also "
     "helps",
     "@tf.function(jit_compile=True)  # around all of the step\n# a larger batch also helps",
     "providers = [(\"CUDAExecutionProvider\", {\"enable_cuda_graph\": 1})]\n# needs fixed shapes "
     "and I/O binding"},
    {"host-work", NULL,
     "// launch the next kernels before this code, move it to a thread or to the GPU, or run it "
     "less often",
     "pool.submit(work, ...)  # or do it less often, or inside the jitted step",
     "pool.submit(work, ...)  # or do it less often",
     "pool.submit(work, ...)  # or do it less often"},
};

/* For OpenCL, whose fixes are not CUDA's under other names. */
static const struct {
    const char *rule;
    const char *title; /* NULL to keep the one above. */
    const char *fix;
} opencl_fixes[] = {
    {"input-pipeline", NULL,
     "// load the next batch on another thread, into a second buffer\nclEnqueueWriteBuffer(queue, "
     "buffer, CL_FALSE, ...);"},
    {"recompilation", NULL,
     "clBuildProgram(program, ...);  // once, before the loop\n// pass what varies as kernel "
     "arguments, not as -D options"},
    {"allocator-churn", NULL, "buffer = clCreateBuffer(...);  // once, before the loop"},
    {"pageable-copy", NULL,
     "host = clEnqueueMapBuffer(...);  // once, of a CL_MEM_ALLOC_HOST_PTR buffer\n"
     "clEnqueueWriteBuffer(queue, buffer, CL_FALSE, ...);  // and reads alike"},
    {"host-sync", NULL,
     "clEnqueueReadBuffer(queue, buffer, CL_FALSE, ..., &done);\n"
     "clWaitForEvents(1, &done);  // later, once more work is queued"},
    {"exposed-copy", NULL,
     "clEnqueueWriteBuffer(copy_queue, next, CL_FALSE, ..., &copied);  // one batch ahead\n// "
     "from a mapped CL_MEM_ALLOC_HOST_PTR buffer; or keep the data on the device"},
    {"small-grid", NULL,
     "// raise the global size to several work-groups for each compute unit\n// or batch several "
     "calls into one, or run them on separate queues"},
    {"launch-bound", "Launch fewer, larger kernels",
     "// merge them, loop inside one, or give all items to one NDRange\n// or replay them "
     "with cl_khr_command_buffer, if the driver has it"},
};

/* Where two begin alike, the longer comes first. */
static const char *const hip_terms[][2] = {
    {"cudaMallocHost", "hipHostMalloc"},
    {"cuda", "hip"},
    {"cublas", "hipblas"},
    {"CUBLAS_", "HIPBLAS_"},
    {"CUDA_R_", "HIP_R_"},
    {"CUDA_MODULE_LOADING=EAGER", "HIP_ENABLE_DEFERRED_LOADING=0"},
    {"CUDNN_TENSOR_NHWC", "miopenTensorNHWC"},
};

const char *pi_in_runtime_terms(struct pi_case *job, const char *fix)
{
    for (size_t i = 0; job->stack & PI_USES_ROCM && i < PI_COUNT(hip_terms); i++)
        for (const char *at; (at = strstr(fix, hip_terms[i][0]));)
            fix = pi_say(job, "%.*s%s%s", (int)(at - fix), fix, hip_terms[i][1],
                         at + strlen(hip_terms[i][0]));
    return fix;
}

void pi_translate_fix(struct pi_case *job, struct pi_lead *lead)
{
    for (size_t i = 0; i < PI_COUNT(fixes) && !(job->stack & PI_USES_PYTORCH); i++) {
        if (strcmp(fixes[i].rule, lead->rule->id) != 0)
            continue;
        const char *fix = job->stack & PI_USES_JAX          ? fixes[i].jax
                          : job->stack & PI_USES_TENSORFLOW ? fixes[i].tensorflow
                          : job->stack & PI_USES_ONNX       ? fixes[i].onnx
                                                            : NULL;
        lead->fix = fix ? fix : pi_in_runtime_terms(job, fixes[i].native);
        lead->title = fixes[i].title ? fixes[i].title : lead->title;
    }
    for (size_t i = 0; i < PI_COUNT(opencl_fixes) && job->stack & PI_USES_OPENCL; i++) {
        if (strcmp(opencl_fixes[i].rule, lead->rule->id) != 0)
            continue;
        lead->fix = opencl_fixes[i].fix;
        lead->title = opencl_fixes[i].title ? opencl_fixes[i].title : lead->title;
    }
}
