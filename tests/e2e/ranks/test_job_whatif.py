"""`whatif` on a job of many ranks, against the same job simulated with the change."""

from dataclasses import replace

import pytest

from cluster import MS, Fault, Job, simulate
from support.program import EXIT_USAGE, parse_json, refusal, run

_BASE = Job(gpus_per_host=4, skew_ns=80 * MS)
_PIPELINE = replace(_BASE, data=3, pipeline=2, micro_batches=8, layers=1, tokens=1024)
LAYOUTS = {
    "data": replace(_BASE, data=8),
    "data-ahead": replace(_BASE, data=8, sync=False),
    "tensor-data": replace(_BASE, data=3, tensor=4),
    "1f1b": _PIPELINE,
    "gpipe": replace(_PIPELINE, schedule="gpipe", p2p="batched"),
}


def assert_predicts(job_run, changed, *options):
    result = parse_json(run("whatif", "--json", job_run.path, *options).stdout)
    assert result["step_ns"] == pytest.approx(job_run.truth.step_ns(), rel=0.02)
    assert result["predicted_ns"] == pytest.approx(simulate(changed).step_ns(), rel=0.03)


@pytest.mark.parametrize("factor", [0.5, 1, 4])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_faster_network(written, layout, factor):
    job = replace(LAYOUTS[layout], network=0.1)
    assert_predicts(written(job), replace(job, network=0.1 * factor), "--network", factor)


def test_a_faster_network_does_not_shorten_a_wait(written):
    job = replace(LAYOUTS["tensor-data"], fault=Fault("slow-kernels", 1.5))
    assert_predicts(written(job), replace(job, network=10), "--network", 10)


@pytest.mark.parametrize("fault", [Fault("slow-kernels", 1.5, 2), Fault("input", 70, 2)], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_repaired_rank(written, layout, fault):
    job = replace(LAYOUTS[layout], fault=fault)
    assert_predicts(written(job), job.fixed(), "--repair", 2)
    assert_predicts(written(job), job, "--repair", 1)


def test_both_together(written):
    job = replace(LAYOUTS["tensor-data"], network=0.2, fault=Fault("slow-kernels", 1.5, 2))
    changed = replace(job.fixed(), network=1)
    assert_predicts(written(job), changed, "--repair", 2, "--network", 5)


def test_faster_kernels_shorten_the_others_wait_too(written):
    """Matrix products are 84% of the slow rank's work, and all ranks gain what it does."""
    job_run = written(replace(LAYOUTS["data"], fault=Fault("slow-kernels", 2)))
    result = parse_json(run("whatif", "--json", job_run.path, "--class", "gemm=2").stdout)
    assert result["saving"]["expected"] == pytest.approx(0.41, abs=0.02)


@pytest.mark.parametrize("options", ["--repair 8", "--repair one", "--network 0", "--network -2"])
def test_a_change_that_makes_no_sense_is_refused(written, options):
    path = written(LAYOUTS["data"]).path
    assert options.split()[1] in refusal("whatif", path, *options.split(), status=EXIT_USAGE)
