"""The handler for torch.profiler's on_trace_ready."""

import os
import shutil
import sys
from types import SimpleNamespace

import pytest

import profileinsight as pi
from support.package import python
from support.program import ROOT, analyze
from support.traces import EXAMPLE

pytestmark = pytest.mark.injects

TORCH_PYTHON = os.path.expanduser(os.environ.get("PROFILEINSIGHT_TORCH_PYTHON", ""))


def profiler_of(source):
    return SimpleNamespace(export_chrome_trace=lambda path: shutil.copy(source, path))


def test_each_trace_is_saved_and_reported(tmp_path):
    reports = []
    handler = pi.TraceHandler(tmp_path / "new", html=True, on_report=reports.append, steps=4)
    for _ in range(2):
        handler(profiler_of(EXAMPLE))
    assert [report.step_stats.count for report in reports] == [1, 1]
    assert handler.report is reports[1]
    assert sorted(handler.folder.glob("*.pt.trace.json")) == handler.traces
    assert len(list(handler.folder.glob("*.html"))) == 2


def test_a_wrong_set_up_fails_at_once_and_a_bad_trace_spares_the_job(tmp_path, capsys):
    with pytest.raises(TypeError, match="no option"):
        pi.TraceHandler(tmp_path, step=4)
    handler = pi.TraceHandler(tmp_path)
    handler(profiler_of(__file__))
    assert handler.report is None
    assert f"profileinsight: {handler.traces[0]}" in capsys.readouterr().err


@pytest.mark.parametrize("rank", [0, 1])
def test_only_the_first_rank_reports(tmp_path, monkeypatch, capsys, rank):
    distributed = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_rank=lambda: rank,
        get_world_size=lambda: 2,
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", distributed)
    handler = pi.TraceHandler(tmp_path)
    handler(profiler_of(EXAMPLE))
    assert handler.traces[0].name.startswith(f"rank{rank}-")
    said = capsys.readouterr().err
    assert said.endswith(f"  profileinsight {tmp_path}\n") if rank == 0 else said == ""


@pytest.mark.skipif(
    not TORCH_PYTHON, reason="set PROFILEINSIGHT_TORCH_PYTHON to a Python with torch"
)
def test_the_example_gets_its_verdict_from_real_pytorch(tmp_path):
    example = ROOT / "examples/python/trace_handler.py"
    result = python(example, interpreter=TORCH_PYTHON, cwd=tmp_path)
    assert "Load data in worker processes" in result.stderr
    assert analyze(tmp_path / "profileinsight-traces")["steps"]["count"] >= 3
