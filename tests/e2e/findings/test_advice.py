"""Fixes are worded for the job's framework and GPU, and never ask for what it already does."""

import pytest

from simulator import MS, US
from support.findings import FAULTS, finding
from support.program import analyze, run
from support.traces import renamed

TRAINER = {"framework": "trainer"}
LIGHTNING = {"framework": "lightning"}
DEEPSPEED = {"framework": "deepspeed"}
FSDP = {"framework": "fsdp"}
DDP = {"framework": "ddp"}
VLLM = {"program": "serving", "shapes": False, "steps": 10}
AMD = {"vendor": "amd"}
VOLTA = {"generation": 70}
PASCAL = {"generation": 60}
EVALUATING = {"stalls": (), "evaluation_steps": (3,)}

# The finding, changes to its job, what the fix says, and what it must not say.
WORDING = [
    ("input-pipeline", TRAINER, "TrainingArguments(dataloader_num_workers=8", "DataLoader("),
    ("pageable-copy", TRAINER, "dataloader_pin_memory=True", "DataLoader("),
    ("host-sync", TRAINER, "logging_nan_inf_filter=False", None),
    ("unfused-optimizer", TRAINER, 'optim="adamw_torch_fused"', "torch.optim"),
    ("activation-recomputation", TRAINER, "gradient_checkpointing=False", None),
    ("no-tensor-cores", TRAINER, "TrainingArguments(bf16=True)", "autocast"),
    ("unfused-elementwise", TRAINER, "TrainingArguments(torch_compile=True)", None),
    ("launch-bound", TRAINER, 'torch_compile_mode="reduce-overhead"', None),
    ("exposed-communication", TRAINER, "gradient_accumulation_steps", "no_sync"),
    ("host-work", TRAINER, "save_steps", None),
    ("host-work", TRAINER | EVALUATING, "eval_steps", None),
    ("pageable-copy", LIGHTNING, "pin_memory=True", ".to(device"),
    ("host-sync", LIGHTNING, 'self.log("loss", loss.detach())', None),
    ("no-tensor-cores", LIGHTNING, 'Trainer(precision="bf16-mixed")', "autocast"),
    ("redundant-gradient-sync", LIGHTNING, "accumulate_grad_batches", "no_sync"),
    ("host-work", LIGHTNING, "AsyncCheckpointIO", None),
    ("host-work", LIGHTNING | EVALUATING, "val_check_interval", None),
    ("no-tensor-cores", DEEPSPEED, '"bf16": {"enabled": true}', "autocast"),
    ("offloading", DEEPSPEED, '"offload_optimizer": {"device": "none"}', None),
    ("unfused-optimizer", DEEPSPEED, '"optimizer": {"type": "AdamW"', "torch.optim"),
    ("exposed-communication", DEEPSPEED, '"overlap_comm": true', "comm_hook"),
    ("offloading", FSDP, "cpu_offload=None", None),
    ("redundant-gradient-sync", FSDP, "set_requires_gradient_sync(False)", None),
    ("exposed-communication", FSDP, "HYBRID_SHARD", "comm_hook"),
    ("exposed-communication", DDP, "bf16_compress_hook", None),
    ("decode-bandwidth", VLLM, "vllm serve MODEL --quantization fp8", "torchao"),
    ("host-sync", VLLM, "vllm serve MODEL --async-scheduling", None),
    ("launch-bound", VLLM, "without --enforce-eager", "torch.compile"),
    ("unfused-elementwise", VLLM, "without --enforce-eager", "torch.compile"),
    ("recompilation", VLLM, "warm the server up", "torch.compile"),
    ("no-tensor-cores", AMD, "torch.bfloat16", "set_float32_matmul_precision"),
    ("layout-conversion", AMD, "PYTORCH_MIOPEN_SUGGEST_NHWC=1", None),
    ("gemm-shape", AMD, "PYTORCH_TUNABLEOP_ENABLED=1", None),
    ("stream-serialization", AMD, "GPU_MAX_HW_QUEUES", "CUDA"),
    ("allocator-churn", AMD | {"stacks": False}, "PYTORCH_HIP_ALLOC_CONF", "PYTORCH_CUDA"),
    ("decode-bandwidth", AMD | VLLM, "--quantization fp8", None),
    ("decode-bandwidth", AMD | VLLM | {"generation": 90}, "GPTQ or AWQ", "fp8"),
    ("no-tensor-cores", VOLTA, "torch.float16): ...  # and a GradScaler", "bfloat16"),
    ("no-tensor-cores", VOLTA | TRAINER, "TrainingArguments(fp16=True)", "matmul_precision"),
    ("exposed-communication", VOLTA | DDP, "fp16_compress_hook", "bf16"),
    ("decode-bandwidth", VOLTA | VLLM, "GPTQ or AWQ", "fp8"),
    ("launch-bound", PASCAL, "make_graphed_callables", "torch.compile"),
    ("unfused-elementwise", PASCAL, "torch.jit.script", "torch.compile"),
    # What the job already does.
    (
        "input-pipeline",
        {"loader_workers": 2, "load_ns": 20 * MS},
        "or double yours",
        "num_workers=8",
    ),
    (
        "launch-bound",
        VLLM | {"graph": True, "prefill_every": 2, "kernel_ns": US},
        "cudagraph_mode",
        "enforce-eager",
    ),
    ("exposed-communication", {"micro_batches": 2}, "twice as many", None),
    ("allocator-churn", {"stacks": False}, "expandable_segments:True", None),
]

# The same for a job with other names in its trace.
FOLLOWED = [
    (
        "unfused-elementwise",
        "aten::_fused_adamw_",
        "Torch-Compiled Region: 0/0",
        "graph_breaks",
        "torch.compile(",
    ),
    ("allocator-churn", "empty_cache", "mem_get_info", "expandable_segments", "empty_cache"),
    (
        "unfused-attention",
        "nn.Module: MultiheadAttention_0",
        "aten::_scaled_dot_product_attention_math",
        "fell back",
        "out = F.",
    ),
    (
        "unfused-optimizer",
        "step#AdamW.step",
        "zero_grad#AdamW.zero_grad",
        "set_to_none=True",
        "fused",
    ),
    ("gc-pause", "<built-in function collect>", "Python GC", "gc.freeze()", "frequent call"),
]


def widest_line(path):
    return max(map(len, run("--findings", path).stdout.splitlines()))


@pytest.mark.parametrize(("name", "changes", "wanted", "unwanted"), WORDING)
def test_the_fix_suits_the_job(faulty, name, changes, wanted, unwanted):
    path = faulty(name, **changes).path
    fix = finding(analyze(path), name)["fix"]
    assert wanted in fix
    assert unwanted is None or unwanted not in fix
    assert widest_line(path) <= 80


@pytest.mark.parametrize(("name", "old", "new", "wanted", "unwanted"), FOLLOWED)
def test_the_fix_starts_from_what_the_job_does(faulty, save, name, old, new, wanted, unwanted):
    path = save(renamed(faulty(name).document(), old, new))
    fix = finding(analyze(path), name)["fix"]
    assert wanted in fix
    assert unwanted not in fix
    assert widest_line(path) <= 80


def test_a_pinned_copy_that_blocks_is_not_told_to_pin(faulty, save):
    job = faulty("pageable-copy", load_ns=2 * MS)
    report = analyze(save(renamed(job.document(), "Pageable", "Pinned")))
    assert "copy_stream" in finding(report, "exposed-copy")["fix"]
    assert not any("pin_memory" in found["fix"] for found in report["findings"])


def test_gradients_in_16_bits_are_not_compressed_again(faulty, save):
    ranks = faulty("exposed-communication", **DDP).path
    for file in ranks.iterdir():
        folder = save(file.read_bytes().replace(b"Sum_f32", b"Sum_bf16"), file.name).parent
    assert "compress_hook" not in finding(analyze(folder), "exposed-communication")["fix"]


@pytest.mark.parametrize("name", ["no-tensor-cores", "decode-bandwidth"])
def test_a_change_of_numerics_is_said(faulty, name):
    assert "changes numerics" in finding(analyze(faulty(name).path), name)["fix"]


@pytest.mark.parametrize("name", FAULTS)
def test_the_report_fits_80_columns(faulty, name):
    path = faulty(name).path
    assert widest_line(path) <= 80
    assert max(map(len, run(path).stdout.splitlines())) <= 80


def test_a_quantised_model_is_not_told_to_quantise(faulty, save):
    document = faulty("decode-bandwidth", **VLLM).document()
    products = [
        e for e in document["traceEvents"] if e.get("cat") == "kernel" and "gem" in e["name"]
    ]
    for event in products[::2]:
        event["name"] = "cutlass_gemm_e4m3"
    found = finding(analyze(save(document)), "decode-bandwidth")
    assert found["title"] == "Quantise the remaining layers"
    assert "--quantization" not in found["fix"]


def test_a_sleep_is_removed_rather_than_moved(faulty, save):
    document = faulty("gc-pause").document()
    path = save(renamed(document, "<built-in function collect>", "<built-in function sleep>"))
    assert "time.sleep()" in finding(analyze(path), "host-work")["fix"]


def test_ranks_that_wait_for_a_slow_gpu_are_not_called_healthy(simulated):
    text = run(simulated("slow-device").path).stdout
    assert "rank 1" in text
    assert "healthy" not in text
