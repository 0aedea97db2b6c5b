"""A folder is one job: a profile for each rank, perhaps captured more than once."""

import gzip
import os
import shutil

import pytest

from support.program import EXIT_USAGE, analyze, refusal, rows
from support.reports import as_json, figures, only_device, warnings
from support.traces import FIXTURES, load

SECOND = 1_000_000  # In a trace's microseconds.


@pytest.fixture
def job(simulated):
    return simulated("straggler", steps=4, layers=2)


@pytest.fixture
def folder(job, tmp_path):
    """A copy of the job's four files, which a test may change."""
    return shutil.copytree(job.path, tmp_path / "ranks")


def later(document, seconds, process=None):
    events = []
    for event in document["traceEvents"]:
        events.append(event | {"ts": event["ts"] + seconds * SECOND})
        if process and event["pid"] == 4100:
            events[-1]["pid"] = process
    return document | {"traceEvents": events}


def ranks_of(report):
    return [device["rank"] for device in report["devices"]]


def test_ranks_come_from_the_files_contents(job, folder):
    for rank, name in enumerate(["z.json", "y.pt.trace.json", "nested/x.json", "w.json"]):
        os.renames(folder / f"rank{rank}.json", folder / name)
    (folder / "w.json.gz").write_bytes(gzip.compress((folder / "w.json").read_bytes()))
    (folder / "w.json").unlink()
    report = analyze(folder)
    assert [entry["rank"] for entry in report["inputs"]] == [0, 1, 2, 3]
    assert figures(report) == figures(analyze(job.path))


def test_listing_the_files_equals_giving_their_folder(job):
    assert analyze(*sorted(job.path.iterdir(), reverse=True)) == analyze(job.path)


def test_one_rank_can_be_chosen(job):
    device = only_device(analyze(job.path, "--rank", "2", "--steps", "all"))
    assert (device["rank"], device["budget"]) == (2, as_json(job.truths[2].budget()))


def test_choosing_an_absent_rank_says_which_there_are(job):
    message = refusal(job.path, "--rank", "9", status=EXIT_USAGE)
    assert "no rank 9: the lowest is 0 and the highest 3" in message


def test_one_bad_file_does_not_stop_the_rest(job, folder):
    (folder / "broken.json").write_text("Killed")
    report = analyze(folder)
    assert figures(report) == figures(analyze(job.path))
    assert warnings(report)["unreadable-file"].startswith("broken.json is left out")


def test_files_that_do_not_claim_to_be_traces_pass_in_silence(job, folder):
    (folder / "train.log").write_text("loss 0.3")
    (folder / ".hidden.json").write_text("{")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.json")
    report = analyze(folder)
    assert (figures(report), report["warnings"]) == (figures(analyze(job.path)), [])


def test_a_copy_of_a_file_counts_once(job, folder):
    (folder / "rank1.json.gz").write_bytes(gzip.compress((folder / "rank1.json").read_bytes()))
    report = analyze(folder)
    assert figures(report) == figures(analyze(job.path))
    assert "repeats another file" in warnings(report)["skipped-file"]


def test_a_cpu_only_trace_beside_gpu_traces_is_left_out(job, folder):
    shutil.copy(FIXTURES / "cpu-no-schedule.json.gz", folder)
    report = analyze(folder)
    assert figures(report) == figures(analyze(job.path))
    assert "has no GPU work" in warnings(report)["skipped-file"]


def test_missing_ranks_are_counted_and_the_others_stay_true(job, folder):
    (folder / "rank2.json").unlink()
    report = analyze(folder, "--steps", "all")
    assert "Only 3 of 4 ranks" in warnings(report)["missing-ranks"]
    assert ranks_of(report) == [0, 1, 3]
    for device in report["devices"]:
        assert device["budget"] == as_json(job.truths[device["rank"]].budget())


def test_a_file_does_not_bring_in_its_neighbours(job):
    report = analyze(job.path / "rank1.json")
    assert ranks_of(report) == [1]
    assert "Only 1 of 4 ranks" in warnings(report)["missing-ranks"]


def test_successive_captures_of_a_rank_add_steps(simulated, save, tmp_path):
    first = simulated("input-bound", steps=4)
    second = simulated("input-bound", steps=3, first_step=20)
    save(first.data, "b.json")
    save(later(second.document(), 30), "a.json")
    report = analyze(tmp_path)
    assert report["steps"]["count"] == 7
    assert only_device(report)["budget"] == as_json(first.truth.budget() + second.truth.budget())
    assert [row["step"] for row in rows("steps", tmp_path)] == [1, 2, 3, 4, 20, 21, 22]


@pytest.mark.parametrize("process", [None, 5200], ids=["same-process-id", "other-process-id"])
def test_two_runs_are_refused_with_a_list(simulated, save, tmp_path, process):
    document = simulated("input-bound", steps=4).document()
    paths = [save(document, "before.json"), save(later(document, 3600, process), "after.json")]
    message = refusal(tmp_path)
    assert "more than one run" in message
    assert all(str(path) in message for path in paths)
    assert "Try: name the files of one run" in message


def test_ranks_of_jobs_of_different_sizes_are_refused(job, simulated):
    other = simulated("healthy-ranks").path / "rank1.json"
    assert "more than one run" in refusal(job.path / "rank0.json", other)


def test_ranks_recorded_hours_apart_are_refused(job, save):
    late = save(later(load(job.path / "rank1.json"), 7200))
    assert "more than one run" in refusal(job.path / "rank0.json", late)


def test_a_folder_without_profiles_is_refused(save, tmp_path):
    save(b"notes", "README")
    assert "the folder holds no profile" in refusal(tmp_path)
