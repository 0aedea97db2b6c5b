"""Reads and compares results of `analyze --json`."""

from collections import Counter

from simulator import IDLE_CAUSES

BUSY_PARTS = ("compute_ns", "exposed_communication_ns", "exposed_copy_ns")


def warnings(report):
    return {warning["id"]: warning["message"] for warning in report["warnings"]}


def figures(report):
    """The result without what describes the files, for comparing two forms of one trace."""
    return {key: value for key, value in report.items() if key not in ("inputs", "warnings")}


def only_device(report):
    [device] = report["devices"]
    return device


def set_aside(report):
    return {step["step"]: step["reason"] for step in report["steps"]["set_aside"]}


def idle_causes(report):
    """The only device's idle time, without the causes that have none."""
    return dict(+Counter(only_device(report)["budget"]["idle_by_cause_ns"]))


def costliest_place(sites, cause):
    return max((site for site in sites if site["cause"] == cause), key=lambda s: s["ns"])["where"]


def as_json(budget):
    """A true budget, in the form that the program gives its own."""
    names = ("window_ns", *BUSY_PARTS, "idle_ns", "idle_by_cause_ns")
    return {name: getattr(budget, name) for name in names}


def assert_adds_up(report):
    for device in report["devices"]:
        budget = device["budget"]
        parts = [budget[name] for name in (*BUSY_PARTS, "idle_ns")]
        causes = [budget["idle_by_cause_ns"][cause] for cause in IDLE_CAUSES]
        assert min(parts + causes) >= 0
        assert sum(parts) == budget["window_ns"]
        assert sum(causes) == budget["idle_ns"]
        assert sum(budget[name] for name in BUSY_PARTS) <= device["totals"]["busy_ns"]
