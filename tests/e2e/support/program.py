"""Runs the program as a user does. $PROFILEINSIGHT_PROGRAM says which build."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("PROFILEINSIGHT_PROGRAM", ROOT / "build/bin/profileinsight"))
EXIT_USAGE = 2
EXIT_INPUT = 3
HANG_SECONDS = 120  # Only so that a hang ends the test.


def is_sanitized():
    return bool(re.search(rb"__[at]san_init", PROGRAM.read_bytes()))


def _command(arguments):
    return [str(PROGRAM.resolve()), *map(str, arguments)]


def _environment(overrides):
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    return inherited | {"TERM": "xterm"} | overrides


def run(*arguments, stdin=b"", statuses=(0,), cwd=None):
    """The finished process. Its output must be valid UTF-8, and its status one of `statuses`."""
    result = subprocess.run(
        _command(arguments),
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=_environment({}),
        timeout=HANG_SECONDS,
    )
    assert result.returncode in statuses, result.stderr.decode(errors="replace")
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def _reject_constant(name):
    raise AssertionError(f"{name} is not JSON")


def parse_json(text):
    return json.loads(text, parse_constant=_reject_constant)


def analyze(*arguments, stdin=b""):
    """The result of `analyze --json`."""
    return parse_json(run("analyze", "--json", *arguments, stdin=stdin).stdout)


def rows(command, *arguments):
    """The rows of `kernels` or `steps`."""
    return parse_json(run(command, "--json", *arguments).stdout)["rows"]


def prose(*arguments):
    """The text output, with line breaks and padding reduced to single spaces."""
    return " ".join(run(*arguments).stdout.split())


def refusal(*arguments, status=EXIT_INPUT, stdin=b""):
    """The error message of a run that must fail, and print no result."""
    result = run(*arguments, stdin=stdin, statuses=(status,))
    assert result.stdout == ""
    return result.stderr


def on_terminal(*arguments, **environment):
    """What the program writes when its standard output is a terminal."""
    controller, terminal = pty.openpty()
    with (
        open(controller, "rb", buffering=0) as screen,
        subprocess.Popen(
            _command(arguments),
            stdin=subprocess.DEVNULL,
            stdout=terminal,
            env=_environment(environment),
        ) as process,
    ):
        os.close(terminal)
        output = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := screen.read(4096):
                output += chunk
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")
