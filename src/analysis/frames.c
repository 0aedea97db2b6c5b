/* Most traces strip site-packages from paths, so libraries are known by their package's name. */
#include "analysis/frames.h"

#include <stdlib.h>

#include "base/text.h"

static const struct {
    enum pi_owner owner;
    const char *names; /* Each between spaces. */
} packages[] = {
    {PI_OWNER_TORCH,
     " torch triton functorch torchgen flashinfer flash_attn xformers aiter sgl_kernel apex cupy"
     " triton_kernels transformer_engine bitsandbytes torchao fbgemm_gpu deep_ep deep_gemm cutlass"
     " liger_kernel einops nvidia tensorrt jax jaxlib tensorflow onnxruntime "},
    {PI_OWNER_FRAMEWORK,
     " transformers diffusers accelerate peft trl timm torchvision torchaudio torchrec torchtitan"
     " torchtune torchmetrics torch_geometric dgl lightning pytorch_lightning lightning_fabric"
     " deepspeed megatron nemo fairscale fairseq colossalai composer vllm sglang tensorrt_llm"
     " lmdeploy xfuser ultralytics mmengine mmcv mmdet detectron2 keras sentence_transformers"
     " unsloth verl monai horovod flax optax haiku equinox orbax chex tf_keras "},
    {PI_OWNER_UTILITY,
     " numpy scipy pandas sklearn PIL cv2 albumentations pyarrow h5py tqdm rich wandb mlflow"
     " tensorboard tensorboardX tokenizers sentencepiece tiktoken safetensors huggingface_hub"
     " webdataset fsspec yaml omegaconf hydra click typer fire absl packaging pydantic msgspec"
     " msgpack zmq ray uvicorn uvloop fastapi starlette anyio aiohttp httpx requests urllib3 grpc"
     " psutil sympy networkx jinja2 regex filelock cloudpickle dill loguru prometheus_client"
     " IPython ipykernel traitlets tornado pytest _pytest pluggy matplotlib numba wrapt"
     " lightning_utilities grain tensorflow_datasets etils ml_collections ml_dtypes"
     " typing_extensions.py six.py"
     /* The standard library. */
     " asyncio collections concurrent ctypes email encodings html http importlib json logging"
     " multiprocessing pathlib re sqlite3 unittest urllib xml zipfile _collections_abc.py"
     " _weakrefset.py abc.py argparse.py ast.py base64.py bisect.py codecs.py contextlib.py"
     " contextvars.py copy.py copyreg.py csv.py dataclasses.py datetime.py decimal.py dis.py "
     "enum.py"
     " fnmatch.py fractions.py functools.py genericpath.py glob.py gzip.py hashlib.py heapq.py"
     " hmac.py inspect.py io.py linecache.py locale.py ntpath.py numbers.py operator.py os.py"
     " pathlib.py pickle.py pkgutil.py platform.py posixpath.py pprint.py queue.py random.py re.py"
     " runpy.py selectors.py shutil.py signal.py socket.py sre_compile.py sre_parse.py ssl.py"
     " statistics.py string.py subprocess.py tarfile.py tempfile.py textwrap.py threading.py"
     " timeit.py tokenize.py traceback.py types.py typing.py uuid.py warnings.py weakref.py"
     " zipfile.py "},
};

/* Libraries that run from a checkout, known by a folder of their own. */
static const char *const landmarks[] = {
    "/vllm/v1/",           "/vllm/model_executor/",
    "/vllm/distributed/",  "/vllm/compilation/",
    "/vllm/attention/",    "/vllm/worker/",
    "/vllm/engine/",       "/vllm/utils/",
    "/sglang/srt/",        "/megatron/core/",
    "/megatron/training/", "/deepspeed/runtime/",
    "/triton/runtime/",    "/triton/backends/",
    "/triton/compiler/",   "/triton/language/",
    "/triton/knobs.py",    "/torch/nn/",
    "/torch/autograd/",    "/torch/_",
    "/torch/utils/",       "/torch/cuda/",
    "/torch/optim/",       "/torch/distributed/",
    "/torch/profiler/",    "/transformers/models/",
    "/aiter/ops/",         "/aiter/jit/",
};

/* PI_OWNER_USER for a package that is not listed. */
static enum pi_owner owner_of_package(const char *path)
{
    char word[64] = " ";
    size_t length = strcspn(path, "/");
    if (length == 0 || length + 3 > sizeof word)
        return PI_OWNER_USER;
    memcpy(word + 1, path, length);
    word[length + 1] = ' ';
    for (size_t i = 0; i < PI_COUNT(packages); i++)
        if (strstr(packages[i].names, word))
            return packages[i].owner;
    /* Users have folders named datasets too. */
    return pi_matches(path, "^datasets/arrow_|^datasets/formatting/|^datasets/iterable_dataset|"
                            "^datasets/features/|^datasets/table.py")
               ? PI_OWNER_UTILITY
               : PI_OWNER_USER;
}

/* Sets *skipped to the length of what precedes a library's package. */
static enum pi_owner owner_of_file(const char *path, size_t *skipped)
{
    if (pi_matches(path, "^<frozen|^<string>|^<eval_with_key>|^<__array_function__|^<decorator-|"
                         "torchinductor_|torch_compile_cache/|profileinsight_hook/"))
        return PI_OWNER_NOBODY;
    const char *installed = strstr(path, "site-packages/");
    installed = installed ? installed : strstr(path, "dist-packages/");
    if (installed) {
        *skipped = (size_t)(installed - path) + strlen("site-packages/");
        enum pi_owner owner = owner_of_package(path + *skipped);
        return owner == PI_OWNER_USER ? PI_OWNER_FRAMEWORK : owner;
    }
    const char *standard = strstr(path, "/lib/python3");
    standard = standard ? strchr(standard + strlen("/lib/"), '/') : NULL;
    if (standard) {
        *skipped = (size_t)(standard - path) + 1;
        return PI_OWNER_UTILITY;
    }
    enum pi_owner owner = owner_of_package(path);
    for (size_t i = 0; owner == PI_OWNER_USER && i < PI_COUNT(landmarks); i++) {
        const char *landmark = strstr(path, landmarks[i]);
        if (landmark) {
            *skipped = (size_t)(landmark - path) + 1;
            owner = owner_of_package(landmark + 1);
        }
    }
    return owner;
}

bool pi_parse_frame(const char *text, struct pi_frame *frame)
{
    const char *close = strstr(text, "): ");
    if (!close)
        return false;
    const char *digits = close;
    while (digits > text && pi_is_digit(digits[-1]))
        digits--;
    if (digits == close || close - digits > 9 || digits - text < 2 || digits[-1] != '(')
        return false;
    size_t length = (size_t)(digits - 1 - text);
    char path[1024] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof path; i++)
        path[i] = (char)(text[i] == '\\' ? '/' : text[i]);
    size_t skipped = 0;
    frame->owner = owner_of_file(path, &skipped);
    frame->file = text + skipped;
    frame->file_length = length - skipped;
    /* A sampled library, as in "[libc.so.6](0): read". */
    if (length > 2 && text[0] == '[' && text[length - 1] == ']')
        *frame = (struct pi_frame){text + 1, length - 2, .owner = PI_OWNER_UTILITY};
    frame->line = strtol(digits, NULL, 10);
    frame->function = close + strlen("): ");
    return true;
}
