import platform
import re

import pytest

from support.components import set_zone
from support.program import EXIT_USAGE, ROOT, parse_json, prose, refusal, run

SECTIONS = ["components", "counters", "forwarders", "connectors", "settings"]


def listed(*arguments):
    document = parse_json(run("avail", "--json", *arguments).stdout)
    assert document.pop("schema") == 1
    return {key: {entry["name"]: entry for entry in entries} for key, entries in document.items()}


@pytest.fixture(scope="module")
def everything():
    return listed()


def test_every_section_has_entries_and_every_missing_one_its_reason(everything):
    assert list(everything) == SECTIONS
    text = prose("avail")
    for entries in everything.values():
        assert len(entries) >= 5
        for name, entry in entries.items():
            assert entry["description"]
            assert f" {name} " in text
            assert entry["available"] == (entry["reason"] is None)
            assert entry["available"] or f"are not available: {entry['reason']}" in text


def test_the_manual_names_every_component_and_preset(everything):
    manual = set(re.findall(r"`([\w-]+)`", (ROOT / "docs/components.md").read_text()))
    for name, entry in everything["components"].items():
        assert name.removeprefix("thread_") in manual
        assert entry["alias"] is None or entry["alias"] in manual
    assert {name for name in everything["counters"] if name.startswith("PAPI_")} <= manual


def test_availability_follows_the_machine(tmp_path):
    set_zone(tmp_path, "intel-rapl:0", "package-0", 5)
    components = listed("components", "--sysroot", tmp_path)["components"]
    assert components["cpu_energy"] == {
        "name": "cpu_energy",
        "description": "Energy of the CPU packages, of the machine",
        "available": True,
        "reason": None,
        "unit": "J",
        "kind": "amount",
        "alias": None,
    }
    assert "no energy counter" in components["memory_energy"]["reason"]


def test_settings_give_the_value_in_force(monkeypatch):
    monkeypatch.setenv("PROFILEINSIGHT_MODE", "flat")
    mode = listed("settings")["settings"]["PROFILEINSIGHT_MODE"]
    assert (mode["default"], mode["value"]) == ("tree", "flat")
    assert "now flat" in prose("avail", "settings")


def test_match_finds_timemorys_names_too():
    assert list(listed("--match", "SYS_CLOCK")["components"]) == ["system"]
    assert prose("avail", "--match", "no such thing") == "Nothing matches."


@pytest.mark.skipif(platform.machine() != "x86_64", reason="libpfm is built for one architecture")
def test_native_events_come_from_libpfm(monkeypatch):
    monkeypatch.setenv("LIBPFM_FORCE_PMU", "skx")
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    counters = listed("counters", "--native", "--match", "512B_PACKED_DOUBLE")["counters"]
    assert "512-bit" in counters["FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE"]["description"]


def test_an_unknown_section_is_refused():
    assert "none of components, counters" in refusal("avail", "gpus", status=EXIT_USAGE)
