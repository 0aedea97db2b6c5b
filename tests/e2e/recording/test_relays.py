"""Jobs without a GPU whose work passes from thread to thread, or from process to process."""

import re

import pytest

from support.program import analyze, prose
from support.recordings import MS, BuiltRecording, events_of

MAIN = "/src/main.c(9): main"
SET_UP = "/src/main.c(3): set_up"
SOLVE = "/src/solve.c(20): solve"
SLEEP = "[libc.so.6](0): sleep"


def spend(job, start_ms, end_ms, *frames, **details):
    for time in range(start_ms + 5, end_ms, 10):
        job.sample(time * MS, *frames, **details)


def cpu_by_function(folder):
    host = analyze(folder)["host"]
    shares = {site["where"]["source"]["function"]: site["ns"] for site in host["cpu_sites"]}
    assert sum(shares.values()) == host["sampled_cpu_ns"]
    return shares


def test_threads_in_turn_outweigh_the_one_that_waits_for_them(tmp_path):
    job = BuiltRecording()
    spend(job, 0, 500, MAIN, SET_UP)
    spend(job, 500, 2000, MAIN, "[libc.so.6](0): (no symbol)", state="blocked")
    for leg in range(5):
        spend(job, 500 + 300 * leg, 800 + 300 * leg, SOLVE, thread=100 + leg)
    text = prose(job.write(tmp_path))
    assert "The costliest place, in solve, takes 75% of the CPU time." in text
    assert "75% /src/main.c:9 main · (blocked)" in text
    assert cpu_by_function(tmp_path) == {"solve": 1500 * MS, "set_up": 500 * MS}


def test_threads_side_by_side_are_told_by_the_busiest(tmp_path):
    job = BuiltRecording()
    spend(job, 0, 600, MAIN, SET_UP)
    for thread in (None, 100, 101, 102, 103, 104, 105, 106):
        spend(job, 600, 1000, SOLVE, thread=thread)
    assert "in set_up, takes 60% of the time." in prose(job.write(tmp_path))


def test_time_before_the_busiest_thread_began_is_not_hidden(tmp_path):
    job = BuiltRecording()
    spend(job, 0, 600, MAIN, SLEEP, state="blocked")
    spend(job, 600, 1000, SOLVE, thread=100)
    text = prose(job.write(tmp_path))
    assert "in solve, takes 100% of the CPU time." in text
    assert "60% time without a sample of it 40% /src/solve.c:20 solve" in text


def test_many_small_processes_are_not_helpers_of_a_larger_one(tmp_path):
    large = BuiltRecording()
    spend(large, 0, 500, MAIN, SET_UP)
    large.write(tmp_path)
    for leg in range(15):
        small = BuiltRecording(process=100 + leg)
        spend(small, 500 + 100 * leg, 600 + 100 * leg, SOLVE)
        small.write(tmp_path)
    text = prose(tmp_path)
    assert "in solve, takes 75% of the CPU time. 16 processes on the host · 2.00 s" in text


def test_processes_in_turn_that_mostly_wait_are_told_by_their_waits(tmp_path):
    for leg in range(4):
        job = BuiltRecording(process=100 + leg)
        spend(job, 1000 * leg, 1000 * leg + 100, SOLVE)
        spend(job, 1000 * leg + 100, 1000 * leg + 1000, MAIN, SLEEP, state="blocked")
        job.write(tmp_path)
    assert "in main, takes 90% of the time. 4 processes on the host · 4.00 s" in prose(tmp_path)


def test_captures_that_are_added_up_say_so(tmp_path):
    for number in (1, 2):
        job = BuiltRecording()
        spend(job, 5000 * number, 5000 * number + 500, SOLVE)
        job.write(tmp_path / f"capture-{number}")
    assert "Several captures are added up" in prose(tmp_path)
    assert "Several captures" not in prose(tmp_path / "capture-2")


@pytest.mark.parametrize("late_ms", [10, 30])
def test_without_steps_a_late_rank_is_named_and_not_called_fine(tmp_path, late_ms):
    for rank, work_ms in enumerate((10, late_ms)):
        job = BuiltRecording(process=100 + rank, rank=rank)
        for start in range(0, 20 * (late_ms + 1), late_ms + 1):
            spend(job, start, start + work_ms, MAIN, SOLVE)
            wait_ns = (late_ms + 1 - work_ms) * MS
            job.span("system_call", "MPI_Allreduce", (start + work_ms) * MS, wait_ns)
        job.write(tmp_path)
    text = prose(tmp_path)
    assert ("The others wait for rank 1" in text) == (late_ms > 10)
    assert ("No fix that was checked" in text) == (late_ms == 10)


@pytest.fixture
def relay(record, built):
    """relay(mode): the ended session, and what it said on one line."""

    def run(mode):
        session = record(built("relay_job"), mode)
        assert session.finish() == 0
        return session, " ".join(session.stderr.split())

    return run


def test_real_threads_in_turn(relay):
    """Six compute for 200 ms each."""
    costliest = analyze(relay("threads")[0].folder)["host"]["cpu_sites"][0]
    assert costliest["where"]["source"]["function"] == "compute"
    assert costliest["ns"] > 400 * MS


def test_what_a_child_used_counts_once(relay):
    """Each computes for 400 ms and writes 8 MiB, so the ratio holds however busy the machine is."""
    said = relay("children")[1]
    cores, written = map(float, re.search(r"used (\S+) cores.* wrote (\S+) MiB/s", said).groups())
    assert 13 * (cores - 0.05) < written < 25 * (cores + 0.05)
    assert "in no sample" not in said


def test_children_too_short_to_sample_are_owned_up_to(relay):
    assert "of the job's CPU time is in no sample" in relay("sprinters")[1]


def test_a_program_that_a_later_thread_executes_has_stacks(relay):
    (path,) = relay("exec")[0].folder.glob("*.samples.json")
    names = [event["name"] for event in events_of(path) if event["cat"] == "running_sample"]
    assert names.count("compute") > 40 > 4 * names.count("(no stack)")
