"""Plain, gzip and zstd traces give the same result, from a file or from standard input."""

import gzip
import subprocess

import pytest

from support.program import analyze, refusal
from support.reports import figures, warnings


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def in_two_parts(compress):
    return lambda data: compress(data[:50_001]) + compress(data[50_001:])


FORMS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "zstd": zstd,
    "gzip-members": in_two_parts(gzip.compress),
    "zstd-frames": in_two_parts(zstd),
}


@pytest.fixture
def trace(simulated):
    return simulated("input-bound")


@pytest.mark.parametrize("form", FORMS)
def test_compression_is_recognised_by_content_not_by_name(trace, save, form):
    path = save(FORMS[form](trace.data), "trace.json.gz" if form == "plain" else "trace.json")
    report = analyze(path)
    assert figures(report) == figures(analyze(trace.path))
    assert report["inputs"] == [{"path": str(path), "format": "kineto", "rank": 0}]
    assert report["warnings"] == []


@pytest.mark.parametrize("form", FORMS)
def test_standard_input_reads_like_a_file(trace, form):
    report = analyze("-", stdin=FORMS[form](trace.data))
    assert figures(report) == figures(analyze(trace.path))
    assert report["warnings"] == []


def test_empty_standard_input_is_named_in_the_refusal():
    assert refusal("-").startswith("profileinsight: standard input: it is empty")


def test_a_failed_checksum_is_reported(trace, save):
    data = bytearray(gzip.compress(trace.data))
    data[-8] ^= 0xFF
    assert "fails its compression's check" in warnings(analyze(save(bytes(data))))["repaired-input"]


@pytest.mark.parametrize("form", ["gzip", "zstd"])
def test_a_cut_compressed_file_is_analysed_as_far_as_it_goes(simulated, save, form):
    data = FORMS[form](simulated("input-bound", steps=24).data)
    report = analyze(save(data[: len(data) * 4 // 5]))
    assert "truncated" in warnings(report)
    assert report["verdict"]["bound"] == "input"
    assert report["steps"]["median_ns"] == simulated("input-bound").truth.steps[1].duration_ns
