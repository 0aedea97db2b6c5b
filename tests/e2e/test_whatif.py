import pytest

from support.jobs import LOADER, MS, Job, Pause, add, gpu, matmul
from support.program import EXIT_USAGE, analyze, parse_json, prose, refusal, run
from support.traces import FIXTURES

SQUARE = [[8192, 8192], [8192, 8192]]


@pytest.fixture
def serial(save):
    """Nothing overlaps: 10 ms of loading, 6 of a product, 2 of an addition and 2 of logging."""
    parts = Pause(LOADER, 10_000), matmul(6000), add(2000), Pause("logging", 2000)
    return save(Job().steps(6, *parts).document())


def whatif(*arguments):
    return parse_json(run("whatif", "--json", *arguments).stdout)


@pytest.mark.parametrize(
    ("change", "predicted_ms"),
    [
        ("--kernel xmma=2", 17),
        ("--kernel XMMA=3x", 16),
        ("--kernel xmma=1", 20),
        ("--kernel xmma=0.5", 26),
        ("--kernel xmma=remove", 14),
        ("--class gemm=3", 16),
        ("--class elementwise=remove", 18),
        ("--operator aten::mm=2", 17),
        ("--operator aten::mm=remove", 14),
        ("--operator aten::add=remove", 18),
        ("--range logging=2", 19),
        ("--range logging=remove", 18),
        ("--range DataLoader=remove", 10),
        ("--host 2", 14),
        ("--host 0.5", 32),
        ("--class gemm=2 --class elementwise=2 --range logging=remove", 14),
        ("--class gemm=2 --kernel xmma=3", 15),
    ],
)
def test_a_serial_job_gains_what_is_taken_out(serial, change, predicted_ms):
    result = whatif(serial, *change.split())
    assert result["step_ns"] == pytest.approx(20 * MS, rel=0.002)
    assert result["predicted_ns"] == pytest.approx(predicted_ms * MS, rel=0.005)
    assert result["saving"]["expected"] == pytest.approx(1 - predicted_ms / 20, abs=0.005)
    assert result["withheld"] is None


@pytest.mark.parametrize(
    ("change", "predicted_ms", "limit"),
    [("--class gemm=remove", 10, "host"), ("--host 2", 6, "compute"), ("--host 10", 6, "compute")],
)
def test_work_that_overlaps_gains_only_until_the_other_side_limits(
    save, change, predicted_ms, limit
):
    job = Job()
    for start in range(0, 60_000, 10_000):
        job.host("user_annotation", f"ProfilerStep#{start // 10_000}", start, start + 10_000)
        job.kernel("sm80_xmma_gemm", start + 20, start + 6020)
        job.host("user_annotation", "bookkeeping", start + 30, start + 10_000)
    result = whatif(save(job.document()), *change.split())
    assert result["predicted_ns"] == pytest.approx(predicted_ms * MS, rel=0.01)
    assert result["limit"] == limit


def test_a_fix_gains_what_its_finding_says(serial):
    [finding] = [f for f in analyze(serial)["findings"] if f["id"] == "input-pipeline"]
    result = whatif(serial, "--fix", "input-pipeline")
    assert result["saving"]["expected"] == pytest.approx(finding["saving"]["expected"], abs=0.001)
    assert 10 * MS <= result["predicted_ns"] <= 11.5 * MS
    assert whatif(serial, "--fix", "all")["predicted_ns"] <= result["predicted_ns"]


def test_a_fix_and_a_faster_class_add_up(serial):
    alone = whatif(serial, "--fix", "input-pipeline")
    both = whatif(serial, "--fix", "input-pipeline", "--class", "gemm=2")
    assert alone["predicted_ns"] - both["predicted_ns"] == pytest.approx(3 * MS, rel=0.02)


@pytest.mark.parametrize(
    ("work", "ratio"),
    [(matmul(10_000, SQUARE), 312 / 989.4), (add(10_000), 2039 / 3350)],
    ids=["by arithmetic", "by bandwidth"],
)
def test_another_gpu_gains_at_best_the_ratio_of_the_limiting_peak(save, work, ratio):
    path = save(Job().steps(4, work).document())
    saving = whatif(path, "--on", "h100")["saving"]
    assert saving["high"] == pytest.approx(1 - ratio, abs=0.005)
    assert 0 < saving["low"] < saving["expected"] < saving["high"]
    assert whatif(path, "--on", "a100 sxm4 80gb")["saving"]["expected"] == pytest.approx(0)
    assert whatif(path, "--on", "t4")["saving"]["high"] < -1
    assert "On NVIDIA H100 80GB HBM3" in prose("whatif", path, "--on", "h100")


def test_an_unknown_gpu_must_be_named_before_it_is_exchanged(save):
    path = save(Job(gpu("Prototype", 130, 7, 1)).steps(4, add(10_000)).document())
    assert "--gpu" in refusal("whatif", path, "--on", "h100", status=EXIT_USAGE)
    saving = whatif(path, "--on", "h200", "--gpu", "h100")["saving"]
    assert saving["high"] == pytest.approx(1 - 3350 / 4800, abs=0.005)


def test_a_profile_without_a_gpu_has_only_a_host_to_change():
    path = FIXTURES / "cpu-schedule-stacks.json.gz"
    assert whatif(path, "--host", "2")["saving"]["expected"] == pytest.approx(0.5, abs=0.02)
    assert "needs GPU work" in refusal("whatif", path, "--on", "h100", status=EXIT_USAGE)


def test_a_range_without_a_factor_still_chooses_the_steps(save):
    job = Job()
    for _ in range(6):
        job.step(matmul(6000), add(2000), marker="iteration")
    result = whatif(save(job.document()), "--range", "iteration", "--class", "gemm=2")
    assert result["predicted_ns"] == pytest.approx(5 * MS, rel=0.01)


def test_the_text_gives_both_times_and_the_factor(serial):
    assert "20.0 ms → about 16.0 ms, 1.25× faster" in prose("whatif", serial, "--class", "gemm=3")  # noqa: RUF001
    assert "slower" in prose("whatif", serial, "--class", "gemm=0.5")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("", "needs a change"),
        ("--kernel xmma", "takes TEXT=N"),
        ("--kernel =2", "takes TEXT=N"),
        ("--class gemm=fast", "takes CLASS=N"),
        *((f"--host {speed}", "takes N") for speed in ("0", "-2", "nan", "inf", "2y")),
        ("--kernel absent=2", "applies to nothing"),
        ("--class conv=2", "kernels --by class"),
        ("--operator aten::m=2", "kernels --by operator"),
        ("--range absent=remove", "applies to nothing"),
        ("--class gemm=2 --fix gc-pause", "--fix gc-pause applies to nothing"),
        ("--fix input-pipeline,magic", "no finding 'magic'"),
        ("--on z9000", "explain gpus"),
        ("--on h800-pcie", "not known"),
        ("--on h200-nvl", "not known"),
        pytest.param("--fix all" + ",all" * 64, "64 changes", id="too many"),
        pytest.param(f"--kernel {'k' * 300}=2", "bytes", id="too long"),
    ],
)
def test_a_change_that_means_nothing_is_refused(serial, change, words):
    assert words in refusal("whatif", serial, *change.split(), status=EXIT_USAGE)


def test_a_product_far_from_its_roofline_may_follow_either_peak(save):
    saving = whatif(save(Job().steps(4, matmul(100_000, SQUARE)).document()), "--on", "h100")[
        "saving"
    ]
    assert saving["low"] < 1 - 2039 / 3350 < saving["expected"] < saving["high"]
    assert saving["high"] == pytest.approx(1 - 312 / 989.4, abs=0.005)


def test_all_fixes_have_the_range_of_the_plan(serial):
    assert whatif(serial, "--fix", "all")["saving"] == analyze(serial)["plan"]["together"]
