"""Whatever befalls the recording, the job runs as it would alone; and the other way round."""

import os
import shutil
import signal
import subprocess

import pytest

from support.connectors import build
from support.program import PROGRAM, analyze, prose, run
from support.recordings import VERDICT, count_events, events_of, until

SECOND = 1_000_000_000


def test_streams_and_status_pass_through(tmp_path):
    script = "cat; echo oops >&2; exit 7"
    result = run("record", "sh", "-c", script, stdin=b"words", statuses=(7,), cwd=tmp_path)
    assert result.stdout == "words"
    assert result.stderr.startswith("oops\n")


def test_a_command_that_is_missing_ends_as_in_a_shell(tmp_path):
    assert "command not found" in run("record", "no-such", statuses=(127,), cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_signal_reaches_the_job(record):
    session = record("sh", "-c", "trap 'exit 5' HUP; echo ready; while :; do sleep 0.02; done")
    until(lambda: session.stdout)
    session.process.send_signal(signal.SIGHUP)
    assert session.finish() == 5


def test_the_job_runs_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    result = run("record", "--output", tmp_path / "file/inside", "echo", "ran")
    assert result.stdout == "ran\n"
    assert "the job runs unrecorded: cannot write to" in result.stderr


def test_the_job_runs_without_our_libraries_and_we_say_why(tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(PROGRAM, tmp_path / "bin")
    words = [alone, "record", "--with", "mpi", "echo", "ran"]
    result = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert result.stdout == "ran\n"
    assert "the collector opencl is off: libprofileinsight-record.so is missing" in result.stderr
    assert "the connector mpi is not available" in result.stderr


@pytest.mark.injects
def test_a_recording_holds_no_variable_and_no_argument(record, built):
    session = record("sh", "-c", f"{built('marked_job')} # hunter2", SECRET="hunter2")
    session.await_events("blocked_sample")
    assert session.finish() == 0
    files = [path for path in session.folder.rglob("*") if path.is_file()]
    assert any(path.name.endswith(".trace.json") for path in files)
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def job_of(session):
    return int(next(session.folder.glob("*.trace.json")).name.split(".")[-3].rpartition("-")[2])


def latest_time(path):
    """Of the file's events, in nanoseconds since 1970."""
    base = int(path.read_text().partition('"baseTimeNanoseconds":')[2].split()[0].rstrip(","))
    return base + 1000 * max(event["ts"] + event.get("dur", 0) for event in events_of(path))


ENDINGS = {
    "Ctrl-C": (signal.SIGINT, lambda session: os.killpg(session.process.pid, signal.SIGINT)),
    "crash": (signal.SIGABRT, lambda session: session.finish(b"crash")),
    "kill -9 of the job": (signal.SIGKILL, lambda s: os.kill(job_of(s), signal.SIGKILL)),
    "kill -9 of all": (signal.SIGKILL, lambda s: os.killpg(s.process.pid, signal.SIGKILL)),
}


@pytest.mark.injects
@pytest.mark.parametrize("ending", ENDINGS)
def test_all_but_the_last_second_outlives_the_job(record, built, ending):
    session = record("--duration", "1h", built("marked_job"), prefix=["prlimit", "--core=0"])
    until(lambda: session.stdout.count("\n") > 250)
    number, end = ENDINGS[ending]
    end(session)
    assert session.process.wait() == -number
    assert (VERDICT in session.stderr) == (ending != "kill -9 of all")
    last_step = int(session.stdout.split()[-1])
    assert len(paths := list(session.folder.glob("*.json"))) == 2
    assert all(last_step - latest_time(path) < SECOND for path in paths)
    result = analyze(session.folder)
    assert result["steps"]["count"] >= 40
    assert "truncated" in [warning["id"] for warning in result["warnings"]]


def runs_on_after(session, complaint):
    session.await_verdicts()
    assert f"the recording stopped early: {complaint}" in session.stderr
    assert "Steps marked by the job" in session.stderr
    assert session.process.poll() is None
    assert session.finish() == 0


@pytest.mark.injects
def test_a_full_disk_stops_the_recording_and_not_the_job(record, built, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    script = f'mount -t tmpfs -o size=32k none {disk} && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system does not let a user mount a small disk")
    session = record("--duration", "1h", built("marked_job"), folder=disk, prefix=prefix)
    runs_on_after(session, "No space left on device")


@pytest.mark.injects
def test_a_limit_on_the_size_of_files_does_not_kill_the_job(record, built):
    script = f"exec {built('marked_job')} >/dev/null"
    session = record("--duration", "1h", "sh", "-c", script, prefix=["prlimit", "--fsize=12000"])
    runs_on_after(session, "File too large")
    assert count_events(session.folder, "user_annotation", "load") > 10


def test_a_fault_in_the_recorder_does_not_end_the_job(record, tmp_path):
    """Reading a mapped file that has been cut is a fault in the reader."""
    (tmp_path / "nap.c").write_text(
        "#include <unistd.h>\nvoid one(void) { read(0, (char[1]){0}, 1); }\n"
        "void two(void) { read(0, (char[1]){0}, 1); }\n"
        '__asm__(".pushsection .padding; .fill 1048576; .popsection");\n'
    )
    (tmp_path / "job.c").write_text("void one(void), two(void);\nint main() { one(); two(); }\n")
    library = build(tmp_path / "nap.so", "cc", tmp_path / "nap.c", "-w", "-g", "-shared", "-fPIC")
    session = record(build(tmp_path / "job", "cc", tmp_path / "job.c", library))
    session.await_events("blocked_sample", name="read")
    # What the job runs lies before the padding, and the symbols after it.
    os.truncate(library, 1 << 20)
    session.process.stdin.write(b"1")
    session.process.stdin.flush()
    until(lambda: "a part of the recorder has failed" in session.stderr)
    assert session.finish() == 0
    assert "nap.c:2 one" in prose(session.folder)


def test_the_cause_is_named_where_no_folder_can_be_made():
    result = run("record", "echo", "ran", cwd="/sys")
    assert result.stdout == "ran\n"
    assert "the job runs unrecorded" in result.stderr
    assert "No such file" not in result.stderr


@pytest.mark.parametrize("status", [0, 1])
def test_the_verdict_of_a_job_that_failed_says_so(tmp_path, status):
    script = f"until grep -qs _sample out/*.samples.json; do sleep 0.05; done; exit {status}"
    result = run("record", "--output=out", "sh", "-c", script, statuses=(status,), cwd=tmp_path)
    assert "the verdict\n" in result.stderr
    assert ("the job failed with status 1" in result.stderr) == bool(status)
