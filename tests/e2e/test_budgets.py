"""The program's budget equals the simulator's, to the nanosecond."""

from itertools import product
from typing import get_args

import pytest

from simulator import SCENARIOS, US, Dialect, Stall
from simulator.dialect import Era, Layout, Vendor
from support.program import analyze
from support.reports import as_json, only_device, warnings

DIALECTS = [Dialect(*choice) for choice in product(*map(get_args, (Era, Vendor, Layout)))]


def name_of(dialect):
    return f"{dialect.era}-{dialect.vendor}-{dialect.layout}"


def assert_true_budgets(trace):
    # Where there are no markers, the profile does not show when the first step began.
    last = trace.truths[0].steps[-1].number
    report = analyze(trace.path, "--steps", f"2-{last}")
    assert len(report["devices"]) == len(trace.truths)
    for device, truth in zip(report["devices"], trace.truths, strict=True):
        assert (device["rank"], device["id"]) == (truth.rank, truth.rank)
        assert device["totals"] == truth.totals()
        assert device["budget"] == as_json(truth.budget(2, last))
    assert set(warnings(report)) <= {"profiler-overhead"}


@pytest.mark.parametrize("stacks", [False, True], ids=["plain", "stacks"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_gets_its_true_budget(simulated, scenario, stacks):
    # Some stalls show only in Python stacks.
    assert_true_budgets(simulated(scenario, stacks=stacks or SCENARIOS[scenario].stacks))


@pytest.mark.parametrize("dialect", DIALECTS, ids=name_of)
def test_every_era_vendor_and_layout_gets_the_true_budget(simulated, dialect):
    stalls = (Stall("allocator", 900 * US), Stall("compile", 700 * US))
    changes = {"steps": 4, "layers": 2, "copy": "pageable", "fused_activation": True}
    assert_true_budgets(simulated("input-bound", dialect, stalls=stalls, noise=0.1, **changes))


@pytest.mark.parametrize("vendor", get_args(Vendor))
@pytest.mark.parametrize("era", get_args(Era))
@pytest.mark.parametrize("scenario", ["communication-bound", "graph-replay", "serving"])
def test_collectives_and_graphs_are_read_in_every_era(simulated, scenario, era, vendor):
    assert_true_budgets(simulated(scenario, Dialect(era, vendor), steps=6, layers=2))


def test_nanoseconds_are_kept(simulated):
    trace = simulated("input-bound", noise=0.2, tick_ns=1)
    assert trace.truth.budget(2).compute_ns % US != 0
    assert_true_budgets(trace)


@pytest.mark.parametrize(
    ("dialect", "name"),
    [
        (Dialect(), "Simulated NVIDIA GPU"),
        (Dialect(vendor="amd"), "Simulated AMD GPU"),
        (Dialect(era="A-array"), None),
    ],
)
def test_the_device_has_the_name_that_the_trace_gives(simulated, dialect, name):
    assert only_device(analyze(simulated("healthy", dialect, steps=2).path))["name"] == name
