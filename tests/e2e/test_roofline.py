import csv

import pytest

from support.jobs import A100, ADD, GEMM, Job, Work, add, gpu, inputs, matmul
from support.program import EXIT_USAGE, analyze, parse_json, prose, refusal, rows, run

PRODUCT = [[4096, 2048], [2048, 8192]]
PRODUCT_FLOPS = 2 * 4096 * 2048 * 8192
HEADS = [4, 1024, 16, 64]  # Batch, length, heads, size.
SCORES = 4 * 16 * 1024 * 1024
STEM = [[32, 3, 224, 224], [64, 3, 7, 7]]  # ResNet's first layer, whose output is 112 wide.
STEM_FLOPS = 2 * 32 * 64 * 112 * 112 * 3 * 7 * 7
STEM_BYTES = 2 * (32 * 3 * 224 * 224 + 64 * 3 * 7 * 7 + 32 * 64 * 112 * 112)


@pytest.fixture
def trace(save):
    return lambda *parts, device=A100: save(Job(device).steps(4, *parts).document())


def roofline(*arguments):
    return parse_json(run("roofline", "--json", *arguments).stdout)


@pytest.mark.parametrize(
    ("operator", "recorded", "flops", "size"),
    [
        ("mm", inputs(PRODUCT), PRODUCT_FLOPS, 2 * (4096 * 2048 + 2048 * 8192 + 4096 * 8192)),
        ("bmm", inputs([[8, 10, 20], [8, 20, 30]], "float"), 96_000, 4 * 8 * (200 + 600 + 300)),
        ("cudnn_convolution", inputs(STEM, at2="[3, 3]", at3="[2, 2]", at4="[1, 1]"),
         STEM_FLOPS, STEM_BYTES),
        ("convolution_backward", inputs([[32, 64, 112, 112], *STEM], at10="[True, True, False]"),
         2 * STEM_FLOPS, 2 * STEM_BYTES),
        ("_flash_attention_forward", inputs([HEADS] * 3, at8="False"), 4 * SCORES * 64, 2**25),
        ("_flash_attention_forward", inputs([HEADS] * 3, at8="True"), 2 * SCORES * 64, 2**25),
        ("add", inputs([[1000, 1000], [1000], []], "float"), None, 4 * 2_001_000),
        ("gelu", inputs([[1000, 1000], []]), None, 2 * 2_000_000),
    ],
)  # fmt: skip
def test_rates_follow_from_the_shapes(trace, operator, recorded, flops, size):
    work = Work(f"aten::{operator}", [(GEMM if flops else ADD, 1000)], recorded)
    [row] = rows("roofline", trace(work))
    assert (row["flops"], row["bytes"], row["count"]) == (flops, size, 4)
    assert row["tflops"] == (flops and pytest.approx(flops / 1e9, abs=1e-5))
    assert row["gb_per_s"] == pytest.approx(size / 1e6, abs=1e-5)


def test_each_row_is_held_against_the_peak_that_limits_it(trace):
    thin = matmul(50, [[1, 4096], [4096, 4096]])
    table = rows("roofline", trace(matmul(1000, PRODUCT), thin, matmul(2, [[8, 8], [8, 8]])))
    assert [row["limit"] for row in table] == ["compute", "memory", "latency"]
    assert table[0]["of_peak"] == pytest.approx(PRODUCT_FLOPS / 1e-3 / 312e12, abs=1e-5)
    assert table[1]["of_peak"] == pytest.approx(2 * 4098 * 4096 / 50e-6 / 2039e9, abs=1e-5)


@pytest.mark.parametrize(
    ("kernel", "peak"),
    [("ampere_sgemm_128x128_nn", 19.5), ("cutlass_80_tensorop_s1688gemm_128x128_16x5_nn", 156)],
)
def test_32_bit_products_take_the_peak_of_the_units_they_use(trace, kernel, peak):
    [row] = rows("roofline", trace(Work("aten::mm", [(kernel, 10_000)], inputs(PRODUCT, "float"))))
    assert row["of_peak"] == pytest.approx(PRODUCT_FLOPS / 1e10 / peak, abs=1e-5)


@pytest.mark.parametrize(
    "kernels",
    [
        pytest.param([(GEMM, 900), ("splitKreduce_kernel", 100)], id="split"),
        pytest.param([("Memset (Device)", 1), (GEMM, 1000)], id="after a memset"),
    ],
)
def test_a_call_counts_once_whatever_it_launches(trace, kernels):
    [row] = rows("roofline", trace(Work("aten::mm", kernels, inputs(PRODUCT))))
    assert (row["count"], row["flops"]) == (4, PRODUCT_FLOPS)
    assert row["tflops"] == pytest.approx(PRODUCT_FLOPS / 1e9, rel=0.002)


@pytest.mark.parametrize(
    ("device", "options", "model", "peak"),
    [
        (A100, "", A100["name"], 312),
        (gpu("NVIDIA PG509-210", 80, 108, 80), "", A100["name"], 312),
        (gpu("", 94, 304, 192), "", "AMD Instinct MI300X", 1307.4),
        (A100, "--gpu h100", "NVIDIA H100 80GB HBM3", 989.4),
        (A100, "--peak-tflops 200", A100["name"], 200),
        (A100, "--gpu h100 --peak-tflops 600", "NVIDIA H100 80GB HBM3", 600),
        (gpu("Prototype", 130, 7, 1), "--peak-tflops 500 --peak-bandwidth 3000", None, 500),
    ],
)
def test_the_peak_is_the_detected_gpus_unless_given(trace, device, options, model, peak):
    result = roofline(trace(matmul(1000, PRODUCT), device=device), *options.split())
    assert result["gpu"] == model
    assert result["rows"][0]["of_peak"] == pytest.approx(PRODUCT_FLOPS / 1e9 / peak, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("", "give --gpu"),
        ("--peak-tflops 500", "give --peak-bandwidth"),
        ("--peak-bandwidth 3000", "give --peak-tflops"),
    ],
)
def test_without_both_peaks_no_limit_is_named(trace, options, advice):
    path = trace(matmul(1000, PRODUCT), device=gpu(A100["name"] + " MIG 1g.10gb", 80, 14, 10))
    [row] = rows("roofline", path, *options.split())
    assert (row["of_peak"], row["limit"], row["flops"]) == (None, None, PRODUCT_FLOPS)
    assert advice in prose("roofline", path, *options.split())


def test_flop_utilisation_is_over_the_whole_step(save):
    job = Job().steps(4, matmul(1000, PRODUCT), add(3000))
    path = save(job.document())
    expected = PRODUCT_FLOPS / 312e12 / (job.lengths[0] * 1e-6)
    assert roofline(path)["flop_utilisation"] == pytest.approx(expected, rel=0.005)
    assert analyze(path)["flop_utilisation"] == roofline(path)["flop_utilisation"]
    assert "FLOP utilisation: 11% of the peak" in prose("roofline", path)


def test_flop_utilisation_is_withheld_where_it_would_be_false(trace):
    path = trace(matmul(1000, PRODUCT), matmul(3000))
    assert roofline(path)["flop_utilisation"] is None
    assert "Shapes give the FLOPs of 25% of the time" in prose("roofline", path)
    assert roofline(trace(matmul(1000, PRODUCT)), "--gpu", "t4")["flop_utilisation"] is None
    assert roofline(trace(matmul(1000, PRODUCT)), "--peak-tflops", "9")["flop_utilisation"] is None


def test_the_table_sorts_filters_and_exports(trace):
    path = trace(matmul(1000, PRODUCT), Work("aten::neg", [(ADD, 2000)], inputs([[1000]])))

    def operators(*options):
        return [row["operator"] for row in rows("roofline", path, *options)]

    assert operators() == ["aten::neg", "aten::mm"]
    assert operators("--sort", "peak") == operators("--reverse") == ["aten::mm", "aten::neg"]
    assert operators("--operator", "NEG") == operators("--top", "1") == ["aten::neg"]
    exported = list(csv.DictReader(run("roofline", "--csv", path).stdout.splitlines()))
    assert exported[1]["flops"] == str(PRODUCT_FLOPS)


def test_without_shapes_it_says_how_to_record_them(trace):
    assert "record_shapes=True" in prose("roofline", trace(matmul(1000)))


@pytest.mark.parametrize("option", ["--gpu z9000", "--peak-tflops -1", "--peak-bandwidth nan"])
def test_a_peak_that_means_nothing_is_refused(trace, option):
    refusal("roofline", trace(matmul(1000)), *option.split(), status=EXIT_USAGE)
