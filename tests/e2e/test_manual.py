"""The man pages and the completions, in real mandoc, bash and zsh."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from functools import cache

import pytest

from support.program import EXIT_USAGE, HANG_SECONDS, PROGRAM, refusal, run

SHARE = PROGRAM.resolve().parent.parent / "share"
START = {
    "bash": ["bash", "--norc", "-i"],
    "zsh": ["zsh", "-f", "-i"],
}
SET_UP = {
    "bash": "source <(command profileinsight completion bash)",
    "zsh": "autoload compinit; compinit -Du; source <(command profileinsight completion zsh)",
    "zsh-fpath": f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -Du",
}


@cache
def helps():
    """The help of the program and of every command, by the command's words."""
    found, waiting = {}, [""]
    while waiting:
        name = waiting.pop()
        found[name] = run(*name.split(), "--help").stdout
        listing = found[name].partition("--help):\n")[2].partition("\n\n")[0]
        waiting += re.findall(rf"^  ({name + ' ' if name else ''}\S+)", listing, re.MULTILINE)
    return found


def page_of(name):
    return SHARE / "man/man1" / ("-".join(["profileinsight", *name.split()]) + ".1")


def words_of(text):
    return " ".join(text.split())


def test_there_is_a_page_for_each_command_and_no_other():
    assert {"", "analyze", "gpu set"} < set(helps())
    assert set(page_of("").parent.iterdir()) == set(map(page_of, helps()))


def test_each_page_has_the_examples_and_options_of_the_help_as_they_are_typed():
    for name, text in helps().items():
        command = ["mandoc", "-Tascii", "-Owidth=300", page_of(name)]
        page = words_of(re.sub(".\b", "", subprocess.check_output(command, text=True)))
        assert words_of(text.partition("Examples:")[2].partition("Usage:")[0]) in page
        assert words_of(text.partition("Options:")[2].partition("--help,")[0]) in page


def test_mandoc_misses_only_a_date_which_would_make_builds_differ():
    command = ["mandoc", "-Tlint", "-Wwarning", *map(page_of, helps())]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert [line for line in lines if "missing date" not in line] == []


def completed(setup, lines, folder):
    """The arguments that each line has come to after it is typed, tabs and all, at a terminal."""
    shell = setup.partition("-")[0]
    keys = [SET_UP[setup], "profileinsight() { printf '%s\\n' \"$*\" >> .typed; }"]
    keys += [f"profileinsight {line}" for line in lines]
    controller, terminal = pty.openpty()
    path = f"{PROGRAM.resolve().parent}:{folder}/capture:{os.environ['PATH']}"
    with (
        open(controller, "r+b", buffering=0) as screen,
        subprocess.Popen(
            ["timeout", "--foreground", "-sKILL", str(HANG_SECONDS), "setsid", "-c", *START[shell]],
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            cwd=folder,
            env={"PATH": path, "TERM": "xterm", "HOME": str(folder)},
        ),
    ):
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other end has closed.
            # A shell drops what is typed ahead of it, so each line waits for a prompt.
            screen.write(b"PS1=ready''%%\\>\n")
            for line in [*keys, "exit"]:
                shown = b""
                while not re.search(rb"ready%+>[^\n]*$", shown):
                    shown += screen.read(4096)
                screen.write(line.encode() + b"\n")
                while b"\n" not in shown.rpartition(b"ready%")[2]:
                    shown += screen.read(1)
            while screen.read(4096):
                pass
    return (folder / ".typed").read_text().splitlines()


@pytest.mark.parametrize("setup", SET_UP)
def test_the_tab_key_completes(setup, tmp_path):
    (tmp_path / "my trace.json").touch()
    (tmp_path / "capture").mkdir()
    (tmp_path / "capture.txt").touch()
    (tmp_path / "capture/a-rare-command").touch(0o755)
    expected = {
        "kern\t": "kernels",
        "my\t": "my trace.json",
        "--fin\t": "--findings",
        "kernels my\t--by op\t": "kernels my trace.json --by operator",
        "kernels --by=op\t": "kernels --by=operator",
        "kernels --by class my\t": "kernels --by class my trace.json",
        "kernels --top my\t": "kernels --top my",
        "analyze kern\t": "analyze kern",
        "analyze --html my\t": "analyze --html my trace.json",
        "explain host-sy\t": "explain host-sync",
        "whatif --fix input-p\t": "whatif --fix input-pipeline",
        "gpu met\t--sysroot cap\tx": "gpu metrics --sysroot capture/x",
        "gpu set --dry\t": "gpu set --dry-run",
        "gpu list --dry\t": "gpu list --dry",
        "avail conn\t": "avail connectors",
        "time --js\t-- a-rare-c\tmy\t": "time --json -- a-rare-command my trace.json",
        "time a-rare-command --js\t": "time a-rare-command --js",
        "completion z\t": "completion zsh",
    }
    assert completed(setup, expected, tmp_path) == list(expected.values())


@pytest.mark.parametrize("shells", [[], ["fish"], ["bash", "zsh"]])
def test_completion_takes_one_known_shell(shells):
    assert "bash or zsh" in refusal("completion", *shells, status=EXIT_USAGE)
