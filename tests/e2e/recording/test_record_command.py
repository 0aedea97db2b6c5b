"""When `record` captures, and what it says."""

import json
import os
import signal
import subprocess

import pytest

from support import mpi
from support.nvml import Node, build_stand_in
from support.program import EXIT_INPUT, EXIT_USAGE, PROGRAM, analyze, refusal, rows, run
from support.recordings import VERDICT, count_events, events_of, line_of, stacks_of, until


def test_the_verdict_comes_while_the_job_runs_on(record, built):
    session = record("--duration", "200ms", built("host_job"), "doze")
    session.await_verdicts()
    assert session.process.poll() is None
    assert session.finish() == 0
    assert session.stdout == "ready\ndone\n"
    assert session.stderr.count(VERDICT) == 1
    assert f"profileinsight {session.folder} --open" in session.stderr


def test_steps_that_the_job_does_not_mark_are_said_to_have_no_effect(record, built):
    session = record("--steps", "3", "--duration", "200ms", built("host_job"), "doze")
    session.await_verdicts()
    assert session.finish() == 0
    assert "--steps had no effect" in session.stderr


def test_stop_ends_the_job_and_its_children_and_is_a_success(record, built):
    session = record(
        "--duration", "200ms", "--stop", "sh", "-c", f"{built('host_job')} doze; exit 9"
    )
    assert session.process.wait() == 0
    assert "done" not in session.stdout
    assert VERDICT in session.stderr
    living = ["pgrep", "-g", str(session.process.pid), "-r", "R,S"]
    until(lambda: subprocess.run(living).returncode == 1)


def test_a_job_that_ends_during_the_delay_leaves_no_folder(tmp_path):
    result = run("record", "--delay", "1h", "--", "true", cwd=tmp_path)
    assert "the job ended before the capture began" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.injects
def test_nothing_is_captured_before_the_delay(record, built):
    session = record("--delay", "300ms", "--steps", "3", built("marked_job"))
    session.await_verdicts()
    (trace,) = session.folder.glob("*.trace.json")
    document = json.loads(trace.read_text())
    first = document["baseTimeNanoseconds"] + 1000 * min(e["ts"] for e in document["traceEvents"])
    assert first - (session.folder / ".control/launcher-0").stat().st_mtime_ns > 280e6


@pytest.mark.injects
def test_steps_end_the_capture_and_regions_get_their_sampled_lines(record, built):
    session = record("--steps", "60", built("marked_job"))
    session.await_verdicts()
    assert session.process.poll() is None
    assert len(rows("steps", session.folder)) >= 60
    stacks = stacks_of(session.folder)
    costliest = max(stacks, key=stacks.get)
    assert costliest[0] == "load"
    assert costliest[-2:] == (f"marked_job.c:{line_of('marked_job.c', 'FETCH')} fetch", "usleep")


@pytest.mark.injects
def test_what_the_job_wrote_leaves_out_its_trace(record, built):
    session = record("--steps", "100", built("marked_job"))
    session.await_verdicts()
    (path,) = session.folder.glob("*.samples.json")
    rates = [e["args"]["MiB per second"] for e in events_of(path) if e["name"] == "Written"]
    # It prints 20 bytes in a step of 5 ms or more, and the trace takes 250.
    assert rates
    assert max(rates) < 0.01


@pytest.mark.injects
def test_a_forked_child_gets_a_trace_of_its_own(record, built):
    session = record(built("marked_job"), 6, "fork")
    assert session.finish() == 0
    traces = [events_of(path) for path in session.folder.glob("*.trace.json")]
    assert sorted(sum(event["name"] == "load" for event in trace) for trace in traces) == [5, 6]
    assert all(len({event["pid"] for event in trace}) == 1 for trace in traces)


@pytest.mark.injects
def test_a_short_program_does_not_use_up_the_capture_of_a_script(record, built):
    job = built("marked_job")
    session = record("--steps", "30", "sh", "-c", f"{job} 2; sleep 0.1; {job}")
    session.await_verdicts()
    assert count_events(session.folder, "user_annotation", "load") >= 32


@pytest.mark.injects
def test_a_job_that_starts_its_work_after_the_verdict_is_captured_again(record, built):
    session = record("--duration", "200ms", "sh", "-c", f"read line; {built('marked_job')}")
    session.await_verdicts(1)
    assert "it is captured again" in session.stderr
    session.process.stdin.write(b"go\n")
    session.process.stdin.flush()
    session.await_verdicts(2)
    assert analyze(session.folder)["steps"]["source"] == "the job"


@pytest.mark.injects
def test_each_signal_is_a_capture(record, built):
    session = record("--on-signal", "USR2", "--steps", "3", built("marked_job"))
    until(lambda: session.stdout and f"kill -USR2 {session.process.pid}" in session.stderr)
    for number in (1, 2):
        session.process.send_signal(signal.SIGUSR2)
        session.await_verdicts(number)
        assert len(rows("steps", session.folder / f"capture-{number}")) >= 3
    assert session.finish() == 0
    assert analyze(session.folder)["steps"]["count"] >= 4


def test_the_signal_kills_no_worker_if_the_whole_group_gets_it(record, built):
    session = record("--on-signal", "USR1", "--duration", "200ms", built("host_job"), "fork,doze")
    until(lambda: session.stdout and session.stderr)
    os.killpg(session.process.pid, signal.SIGUSR1)
    session.await_verdicts()
    assert session.finish() == 0
    assert len(list(session.folder.glob("capture-1/*.samples.json"))) == 2


def test_a_running_process_is_sampled_and_left_running(record, built):
    with subprocess.Popen([built("host_job"), "doze"], stdin=subprocess.PIPE) as job:
        session = record("--pid", job.pid)
        session.await_events("blocked_sample", 3)
        session.process.send_signal(signal.SIGINT)
        assert session.finish() == 0
        assert job.poll() is None
    assert f"host_job.c:{line_of('host_job.c', 'DOZE')} doze" in session.stderr


def test_the_job_and_its_gpus_are_logged_on_one_clock(record, built, tmp_path_factory):
    library = build_stand_in(tmp_path_factory.mktemp("nvml"), "DRIVER")
    node = Node(tmp_path_factory.mktemp("root"))
    node.add()
    session = record(
        built("host_job"),
        "crunch",
        PROFILEINSIGHT_NVML_LIBRARY=str(library),
        NVML_STAND_IN=str(node.driver),
    )
    session.await_events("telemetry", 2, "CPU")
    (log,) = until(lambda: list(session.folder.glob("*.gpu.csv")))
    until(lambda: log.read_text().count("H100") >= 2)
    assert session.finish() == 0
    assert "busy 98%" in analyze(log)["verdict"]["summary"]
    (path,) = session.folder.glob("*.samples.json")
    document = json.loads(path.read_text())
    counters = [event for event in document["traceEvents"] if event["ph"] == "C"]
    assert {"CPU", "Resident memory", "Read", "Written"} < {event["name"] for event in counters}
    assert all(0 < e["args"]["cores"] < 1.1 for e in counters if e["name"] == "CPU")
    logged = document["baseTimeNanoseconds"] + 1000 * counters[0]["ts"]
    made = (session.folder / ".control/launcher-0").stat().st_mtime_ns
    assert made - 20e6 < logged < log.stat().st_mtime_ns + 20e6
    assert "The job used" in session.stderr


def test_without_leaves_parts_out(record, built):
    session = record("--without", "sampling,opencl", "sh", "-c", "echo $OPENCL_LAYERS; cat")
    session.await_events("telemetry")
    assert session.finish() == 0
    assert session.stdout == "\n"
    assert count_events(session.folder, "blocked_sample") == 0


@mpi.needs_mpi
@pytest.mark.injects
@pytest.mark.parametrize("inside", [False, True], ids=["record mpirun", "mpirun record"])
def test_ranks_get_one_verdict_and_a_file_each(built, tmp_path, inside):
    recorder = [PROGRAM.resolve(), "record", "--with", "mpi", "--"]
    launcher = ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none", "-n", "2"]
    words = launcher + recorder if inside else recorder + launcher
    result = subprocess.run(
        [*words, built("mpi_job", compiler="mpicc")],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=mpi.OPEN_MPI_SETTINGS | os.environ,
        check=True,
    )
    assert result.stdout == ""
    assert result.stderr.count(VERDICT) == 1
    (folder,) = tmp_path.iterdir()
    assert [entry["rank"] for entry in analyze(folder)["inputs"]] == [0, 1]
    assert count_events(folder, "system_call", "MPI_Allreduce") == 16


@pytest.mark.injects
def test_under_srun_no_rank_is_stopped_before_all_are_captured(record, built, tmp_path):
    def start(rank, *options):
        place = {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": "2"}
        link = tmp_path / f"rank-{rank}"
        link.symlink_to(tmp_path / "shared")
        return record("--stop", *options, built("marked_job"), folder=link, **place)

    (tmp_path / "shared").mkdir()
    slow = start(1, "--steps", "60")
    until(lambda: slow.stdout)
    quick = start(0, "--steps", "2")
    assert (quick.process.wait(), slow.process.wait()) == (0, 0)
    assert (quick.stderr.count(VERDICT), slow.stderr) == (1, "")
    result = analyze(tmp_path / "shared")
    assert [entry["rank"] for entry in result["inputs"]] == [0, 1]
    assert "truncated" not in [warning["id"] for warning in result["warnings"]]
    assert count_events(tmp_path / "shared", "user_annotation", "load") >= 62


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "there is no command to run"),
        (["--pid", "1", "true"], "not both"),
        (["--pid", "1", "--stop"], "do not go together"),
        (["--without", "gpu", "true"], "--without takes sampling, telemetry"),
        (["--with", "nothing", "true"], "there is no connector"),
        (["--duration", "0", "true"], "--duration"),
        (["--rate", "5000", "true"], "at most 2000"),
        (["--on-signal", "KILL", "true"], "USR1|USR2"),
    ],
)
def test_wrong_usage_runs_nothing(words, complaint, tmp_path):
    assert complaint in run("record", *words, statuses=(EXIT_USAGE,), cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_no_folder_is_overwritten(record, built, tmp_path):
    session = record("--duration", "100ms", "--stop", built("host_job"), "doze")
    session.process.wait()
    for folder, complaint in ((session.folder, "holds a recording"), (tmp_path, "is not empty")):
        assert complaint in refusal("record", "--output", folder, "echo", status=EXIT_USAGE)


def test_a_process_that_is_not_there_is_refused():
    assert "there is no process" in refusal("record", "--pid", 2**31 - 1, status=EXIT_INPUT)
