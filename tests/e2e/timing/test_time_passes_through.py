"""`time` stands between a job and whoever started it, and neither may notice."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.nvml import wait_for
from support.program import EXIT_USAGE, HANG_SECONDS, PROGRAM, refusal, run

TIME = [str(PROGRAM.resolve()), "time", "--"]
# Real-time signals are queued, so that none that comes twice can hide.
FIRST, LAST = signal.SIGRTMIN + 1, signal.SIGRTMIN + 2
LISTENER = f"""
import os, signal
numbers = [{FIRST}, {LAST}, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1]
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print(os.getpid(), flush=True)
while (number := signal.sigwait(numbers)) != {LAST}:
    print(int(number), flush=True)
"""
LISTEN = [sys.executable, "-S", "-c", LISTENER]


def test_streams_and_status_are_the_commands():
    script = "cat; echo warning >&2; exit 7"
    result = run("time", "--", "sh", "-c", script, stdin=b"a\nb", statuses=(7,))
    assert result.stdout == "a\nb"
    assert result.stderr.startswith("warning\nprofileinsight time: sh exited with status 7\n")


def test_our_options_end_where_the_command_begins():
    words = ["--help", "--json", "--", "--version"]
    result = run("time", "--interval", "1", "sh", "-c", 'echo "$@"', "sh", *words)
    assert result.stdout.split() == words
    assert "Exit status: the command's" in run("time", "--json", "--help").stdout
    assert "no command" in refusal("time", "--json", "--", status=EXIT_USAGE)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGABRT])
def test_death_by_a_signal_is_ours_too(number, tmp_path):
    script = f"ulimit -c 0; kill -{number} $$"
    result = run("time", "--", "sh", "-c", script, statuses=(-number,), cwd=tmp_path)
    assert f"was ended by signal {number}" in result.stderr
    assert not list(tmp_path.iterdir())


def test_what_cannot_run_ends_as_in_a_shell(tmp_path):
    output = ["--output", tmp_path / "time.txt"]
    assert "command not found" in refusal("time", *output, "--", "no-such-command", status=127)
    assert "Permission denied" in refusal("time", "--", tmp_path, status=126)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("word", "status", "hint"),
    [
        ("solver", 127, "put ./ before it"),
        ("train.py", 127, "put python before it"),
        ("./train.py", 126, "put python before it"),
        ("./solver", 126, "chmod +x"),
        ("ls | wc", 127, "sh -c"),
        ("A=1", 127, "put env before it"),
        ("pyhton", 127, "check its name"),
    ],
)
def test_what_cannot_run_gets_a_next_step(tmp_path, word, status, hint):
    for name in ("solver", "train.py"):
        (tmp_path / name).touch()
    assert hint in run("time", word, statuses=(status,), cwd=tmp_path).stderr


def test_the_command_inherits_what_it_would_have(tmp_path):
    def inherited(*before):
        def prepare():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        commands = [["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"], ["env"]]
        return [subprocess.check_output([*before, *c], preexec_fn=prepare) for c in commands]

    files = ["--output", tmp_path / "a", "--history", tmp_path / "b", "--counters", "task-clock"]
    assert inherited(*TIME[:2], *files, "--") == inherited()


def test_commands_that_end_at_once_never_hang_it():
    loop = 'for i in $(seq 40); do "$@" true || exit; done'
    result = subprocess.run(
        ["sh", "-c", loop, "sh", *TIME], capture_output=True, timeout=HANG_SECONDS
    )
    assert result.stderr.count(b"exited with status 0") == 40


def children(pid):
    found = {}
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError):
            found[Path(f"/proc/{child}/comm").read_text().strip()] = int(child)
    return found


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


@contextmanager
def listening():
    """`time` in a group of its own, and its command's pid."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*TIME, *LISTEN], preexec_fn=os.setpgrp, **streams) as process:
        try:
            command = int(process.stdout.readline())
            wait_for(lambda: "signal-witness" in children(process.pid))
            yield process, command
        finally:
            process.kill()


def rest_of(process):
    process.send_signal(LAST)
    heard = [int(line) for line in process.stdout]
    assert process.wait(HANG_SECONDS) == 0
    return heard


def test_a_signal_for_us_alone_is_passed_on():
    with listening() as (process, _):
        for number in (signal.SIGTERM, signal.SIGUSR1, FIRST):
            process.send_signal(number)
            assert int(process.stdout.readline()) == number
        assert rest_of(process) == []


def test_a_signal_for_the_group_arrives_once():
    with listening() as (process, _):
        os.killpg(process.pid, FIRST)
        os.killpg(process.pid, FIRST)
        assert rest_of(process) == [FIRST, FIRST]


def test_a_signal_for_each_process_arrives_once():
    with listening() as (process, command):
        for pid in (command, children(process.pid)["signal-witness"], process.pid):
            os.kill(pid, FIRST)
        assert rest_of(process) == [FIRST]


def test_killing_us_kills_the_command_and_our_helpers():
    with listening() as (process, _):
        pids = children(process.pid).values()
        process.kill()
        wait_for(lambda: all(state(pid) == "Z" for pid in pids))


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_we_stop_and_go_on_with_the_command(send):
    with listening() as (process, command):
        send(process.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state(command) == "T"
        send(process.pid, signal.SIGCONT)
        assert rest_of(process) == []


def test_stopping_the_command_by_its_pid_does_not_stop_us():
    with listening() as (process, command):
        os.kill(command, signal.SIGSTOP)
        wait_for(lambda: state(command) == "T")
        time.sleep(0.02)
        os.kill(command, signal.SIGCONT)
        assert rest_of(process) == []


def test_the_command_has_the_terminal_and_ctrl_c_keeps_the_report():
    controller, terminal = pty.openpty()
    name = os.ttyname(terminal)
    with (
        open(controller, "r+b", buffering=0) as screen,
        subprocess.Popen(
            [*TIME, "sh", "-c", 'read -r line </dev/tty; echo "$line"; exec sleep 100'],
            start_new_session=True,
            preexec_fn=lambda: os.open(name, os.O_RDWR),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process,
    ):
        screen.write(b"typed\n")
        assert process.stdout.readline() == b"typed\n"
        wait_for(lambda: "sleep" in children(process.pid))
        screen.write(b"\x03")
        report = process.communicate(timeout=HANG_SECONDS)[1]
    os.close(terminal)
    assert process.returncode == -signal.SIGINT
    assert b"Wall time" in report
