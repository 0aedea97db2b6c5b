#include "readers/formats.h"

#include "base/text.h"

#define ALL_ACTIVITIES "activities=torch.profiler.supported_activities()"
#define NSYS "nsys profile -t cuda,nvtx,osrt --export sqlite CMD"
#define ROCPROF "rocprofv3 --runtime-trace -- CMD"

static const struct pi_profiler pytorch = {
    .framework = PI_FRAMEWORK_PYTORCH,
    .call = "torch.profiler.profile",
    .device_work = ALL_ACTIVITIES,
    .host_work = ALL_ACTIVITIES,
    .stacks = "with_stack=True",
    .shapes = "record_shapes=True",
    .steps = "schedule=torch.profiler.schedule(wait=5, warmup=2, active=5, repeat=1)",
};

static const struct pi_profiler nsight = {
    .device_work = NSYS,
    .host_work = NSYS,
    .graph_nodes = "nsys profile --cuda-graph-trace=node ...",
    .ranges = "nvtxRangePushA(\"solve\"); ... nvtxRangePop();  // around each phase",
    .steps = "nvtxRangePushA(\"step\"); ... nvtxRangePop();  // around each step",
};

static const struct pi_profiler rocprof = {
    .is_rocm = true,
    .device_work = ROCPROF,
    .host_work = ROCPROF,
    .ranges = "roctxRangePush(\"solve\"); ... roctxRangePop();  // around each phase",
    .steps = "roctxRangePush(\"step\"); ... roctxRangePop();  // around each step",
};

static const struct pi_profiler recorder = {
    .stacks = "cc -g ...  # and record with sampling",
    .steps = "pi_step_mark();  // once a step, from <profileinsight/measure.h>",
};

static const struct pi_profiler toolkit = {.device_work = "profileinsight record -- CMD"};

static const struct pi_profiler xla = {
    .framework = PI_FRAMEWORK_XLA,
    .steps = "with jax.profiler.StepTraceAnnotation(\"step\", step_num=i): ...",
};

static const struct pi_profiler onnx = {.framework = PI_FRAMEWORK_ONNX};
static const struct pi_profiler amd_counters = {.is_rocm = true};
static const struct pi_profiler other = {0};

static const struct pi_file_format formats[] = {
    {"kineto", "PyTorch profiler trace", "prof.export_chrome_trace(\"trace.json\")", &pytorch},
    {"nsight-systems", "Nsight Systems export or report", NSYS, &nsight},
    {"nsight-systems-csv", "Nsight Systems GPU trace",
     "nsys stats -r cuda_gpu_trace -f csv -o trace report.nsys-rep", &nsight},
    {"nvprof", "nvprof database", "nvprof -o profile.nvvp CMD", &nsight},
    {"rocpd", "rocprofv3 database", "rocprofv3 --runtime-trace --output-format rocpd -- CMD",
     &rocprof},
    {"rocprofv3-json", "rocprofv3 JSON", "rocprofv3 --runtime-trace --output-format json -- CMD",
     &rocprof},
    {"rocprofv3-csv", "rocprofv3 CSV set", "rocprofv3 --runtime-trace --output-format csv -- CMD",
     &rocprof},
    {"rocprof-json", "Legacy rocprof trace", "rocprof --hip-trace CMD", &rocprof},
    {"rocprof-db", "Legacy rocprof database", "rocprof --hip-trace CMD", &rocprof},
    {"rocprof-csv", "Legacy rocprof kernel list", "rocprof --timestamp on CMD", &rocprof},
    {"rpd", "RPD database", "runTracer.sh -o trace.rpd CMD", &rocprof},
    {"xplane", "JAX or TensorFlow XPlane", "with jax.profiler.trace(\"logs\"): ...", &xla},
    {"xla-json", "JAX or TensorFlow trace", "with jax.profiler.trace(\"logs\"): ...", &xla},
    {"onnxruntime", "ONNX Runtime profile", "session_options.enable_profiling = True", &onnx},
    {"recording", "Our own recording of any job", "profileinsight record -- CMD", &recorder},
    {"profileinsight", "ProfileInsight's exported trace",
     "profileinsight export PATH --output trace.json.gz", &other},
    {"chrome", "Any other Chrome trace", NULL, &other},
    {"profileinsight-regions", "Our toolkit's call tree", "PROFILEINSIGHT_OUTPUT=results CMD",
     &other},
    {"profileinsight-timeline", "Our toolkit's timeline", "PROFILEINSIGHT_MODE=timeline CMD",
     &toolkit},
    {"timemory", "timemory's call tree, in its tree or flat layout", "TIMEMORY_JSON_OUTPUT=ON CMD",
     &other},
    {"nsight-compute", "Nsight Compute CSV or report",
     "ncu --set full --csv --page raw --log-file counters.csv CMD", &other},
    {"rocprof-compute", "rocprof-compute counters", "rocprof-compute profile -n run -- CMD",
     &amd_counters},
    {"rocprofv3-counters", "rocprofv3 counters",
     "rocprofv3 --pmc COUNTER... --output-format csv -- CMD", &amd_counters},
    {"gpu-log", "Our own log of AMD or NVIDIA GPUs",
     "profileinsight gpu log gpu.csv --interval 200ms", &other},
    {"nvidia-smi", "nvidia-smi log",
     "nvidia-smi --format=csv -lms 200 -f gpu.csv "
     "--query-gpu=timestamp,index,name,uuid,utilization.gpu,power.draw,power.limit,temperature.gpu,"
     "clocks.sm,clocks.max.sm,clocks_throttle_reasons.active,pcie.link.gen.current,pcie.link.gen."
     "max,pcie.link.width.current,pcie.link.width.max",
     &other},
    {"nvidia-smi-dmon", "nvidia-smi dmon log", "nvidia-smi dmon -s pucve -o DT -f gpu.log", &other},
};

const struct pi_file_format *pi_known_format(size_t index)
{
    return index < PI_COUNT(formats) ? &formats[index] : NULL;
}

const struct pi_profiler *pi_profiler_of(const char *format)
{
    for (size_t i = 0; i < PI_COUNT(formats); i++)
        if (pi_text_compare(formats[i].name, format) == 0)
            return formats[i].profiler;
    return &other;
}
