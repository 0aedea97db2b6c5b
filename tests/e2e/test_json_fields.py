"""Scripts rely on these fields. Add to the lists freely, but never rename or remove an entry."""

import pytest

from support.program import analyze, parse_json, run
from support.traces import EXAMPLE, FIXTURES

CAUSES = (
    "input sync launch allocator gc compile requests communication profiler other device unknown"
)
PLACE = "operator range module source framework_source next_operator"
STATISTICS = "class count median_ns mean_ns worst_ns"

# By the path to an object. A path passes through a list to each of its items.
DEVICE_REPORT = {
    "": "schema inputs warnings verdict steps devices host blind_spots findings",
    "inputs": "path format rank",
    "verdict": "bound summary",
    "steps": f"source inferred classes set_aside slow {STATISTICS}",
    "steps.classes": STATISTICS,
    "steps.set_aside": "rank step duration_ns reason",
    "steps.slow": "rank step duration_ns excess_ns cause where",
    "steps.slow.where": PLACE,
    "steps.slow.where.source": "file line function user",
    "devices": "rank id name totals budget idle_sites",
    "devices.totals": "kernel_count kernel_ns copy_count busy_ns",
    "devices.budget": "window_ns compute_ns exposed_communication_ns exposed_copy_ns idle_ns",
    "devices.budget.idle_by_cause_ns": CAUSES,
    "devices.idle_sites": "cause ns where",
    "devices.idle_sites.where": PLACE,
}
HOST_REPORT = {
    "host": "window_ns by_cause_ns sites",
    "host.by_cause_ns": CAUSES,
    "host.sites": "cause ns where",
    "host.sites.where": PLACE,
    "blind_spots": "id message capture",
}
KERNEL_COLUMNS = "total_ns,share,count,mean_ns,max_ns"
COLUMNS = {
    "kernels": f"{KERNEL_COLUMNS},kernel",
    "kernels --by shape": f"{KERNEL_COLUMNS},operator,shape",
    "steps": "rank,device,step,class,status,duration_ns,compute_ns,exposed_communication_ns,"
    "exposed_copy_ns,idle_ns,main_idle_cause",
}


def objects_at(report, path):
    found = [report]
    for key in filter(None, path.split(".")):
        values = [parent[key] for parent in found]
        found = [item for v in values for item in (v if isinstance(v, list) else [v])]
    return found


@pytest.mark.parametrize(
    ("path", "fields"),
    [(EXAMPLE, DEVICE_REPORT), (FIXTURES / "cpu-no-schedule.json.gz", HOST_REPORT)],
    ids=["device", "host"],
)
def test_the_report_keeps_its_fields(path, fields):
    report = analyze(path)
    assert report["schema"] == 1
    for place, names in fields.items():
        objects = objects_at(report, place)
        assert objects, place
        for found in objects:
            assert set(names.split()) <= set(found), place


def test_a_warning_keeps_its_fields_in_the_report_and_in_tables(simulated):
    path = simulated("buffer-flush").path
    [warning] = analyze(path)["warnings"]
    assert {"id", "message"} <= set(warning)
    for command in ("kernels", "steps"):
        assert parse_json(run(command, "--json", path).stdout)["warnings"] == [warning]


@pytest.mark.parametrize("command", COLUMNS)
def test_tables_keep_their_columns(command):
    assert run(*command.split(), "--csv", EXAMPLE).stdout.startswith(COLUMNS[command])
    table = parse_json(run(*command.split(), "--json", EXAMPLE).stdout)
    assert table["schema"] == 1
    assert set(COLUMNS[command].split(",")) <= set(table["rows"][0])
