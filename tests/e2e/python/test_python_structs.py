"""The package's ctypes structures are laid out as the headers' structs are."""

import ctypes
import os
import subprocess

import pytest

from profileinsight import _analyze_api as analyze
from profileinsight.gpu import _api as gpu
from support.program import ROOT

pytestmark = pytest.mark.injects


def test_every_member_lies_where_c_has_it():
    from profileinsight.measure import _api as measure  # Which loads its library.

    structs = {
        "analyze_options": analyze.Options,
        "parameter": analyze.Parameter,
        "gpu_options": gpu.Options,
        "gpu_info": gpu.Info,
        "gpu_metric_info": gpu.MetricInfo,
        "gpu_field": gpu.Field,
        "gpu_link": gpu.Link,
        "gpu_process": gpu.Process,
        "gpu_change": gpu.Change,
        "setting": measure.Setting,
        "component": measure.Component,
        "statistics": measure.Statistics,
        "metric": measure.Metric,
        "region_row": measure.Row,
        "losses": measure.Losses,
    }
    lines = ["#include <profileinsight/gpu.h>", "#include <profileinsight/measure.h>"]
    for name, struct in structs.items():
        facts = [f"sizeof(struct pi_{name}) == {ctypes.sizeof(struct)}"]
        for member, _ in struct._fields_:
            field = getattr(struct, member)
            facts.append(f"offsetof(struct pi_{name}, {member}) == {field.offset}")
            facts.append(f"sizeof(((struct pi_{name} *)0)->{member}) == {field.size}")
        lines += [f'_Static_assert({fact}, "");' for fact in facts]
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", ROOT / "include", "-xc", "-"]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
