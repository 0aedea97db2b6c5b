"""Help, the version, and wrong usage, which gets exit status 2."""

import pytest

from support.program import EXIT_USAGE, refusal, run
from support.traces import EXAMPLE

MISTAKES = {
    "--jsn": "there is no option --jsn",
    "--js": "there is no option --js",
    "--csv": "there is no option --csv",
    "--json=yes": "--json takes no value",
    "--threads 0": "--threads takes a whole number from 1 up",
    "--threads many": "--threads takes a whole number",
    "--rank -1": "--rank takes a whole number",
    "--max-memory lots": "--max-memory takes a size",
    "--max-memory 1K": "16 MiB",
    "--color pink": "auto|always|never",
    "--steps 5-2": "5-2",
    "--steps soon": "soon",
    "--steps 90-99": "step",
    "--range nothing": "nothing",
    "--device 5": "device 5",
    "analyse": "'analyse' is neither a command nor a file",
    "kernels --by colour": "kernel|class|operator|shape|module|source",
    "kernels --json --csv": "not both",
    "kernels --top -3": "--top takes a whole number",
    "steps --sort name": "step|duration",
    "steps --by class": "there is no option --by",
}


@pytest.mark.parametrize("words", MISTAKES)
def test_wrong_usage_is_explained(words):
    assert MISTAKES[words] in refusal(*words.split(), EXAMPLE, status=EXIT_USAGE)


SLIPS = {
    "analyse t.json": "Try: `profileinsight analyze`",
    "compare a.json b.json": "Try: `profileinsight diff`",
    "top": "Try: `profileinsight gpu top`",
    "version": "Try: `profileinsight --version`",
    "gpu lsit": "Try: `profileinsight gpu list`",
    "frobnicate t.json": "Try: --help",
    "python train.py": "`profileinsight record --`",
    "t.json kernels": "the command 'kernels' must come first",
    "--json kernels t.json": "the command 'kernels' must come first",
    "t.json --jsno": "Try: --json,",
    "t.json -json": "Try: --json,",
    "t.json --output r.html": "Try: --html,",
    "t.json --csv": "These commands have it: kernels, steps",
    "export t.json -o x.json": "Try: --output,",
    "roofline --measure --output x.json": "Try: --save,",
    "t.json --html --json": "--html needs a value",
    "record --output -- true": "--output needs a value",
    "query t.json SELECT": "a SELECT, and then the profile",
    "query .tables t.json": "sqlite_master",
}


@pytest.mark.parametrize("words", SLIPS)
def test_a_slip_gets_what_was_meant_and_writes_nothing(words, tmp_path):
    (tmp_path / "t.json").symlink_to(EXAMPLE)
    assert SLIPS[words] in run(*words.split(), statuses=(EXIT_USAGE,), cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]


def test_a_file_or_a_value_may_have_a_commands_name(tmp_path):
    (tmp_path / "steps").symlink_to(EXAMPLE)
    assert run("--html", "tree", "steps", cwd=tmp_path).stdout == run(EXAMPLE).stdout


@pytest.mark.parametrize(
    "words", ["time --interval {} true", "roofline --measure --max-memory 1M --seconds {}"]
)
@pytest.mark.parametrize("time", ["10ms", "0.01s", "0.01"])
def test_times_are_written_alike_everywhere(words, time):
    result = run(*words.format(time).split())
    assert result.stdout or result.stderr


def test_an_option_without_its_value_is_explained():
    assert "--rank needs a value" in refusal(EXAMPLE, "--rank", status=EXIT_USAGE)


@pytest.mark.parametrize("command", ["analyze", "kernels", "steps"])
def test_a_command_needs_a_path(command):
    assert refusal(command, status=EXIT_USAGE).startswith("profileinsight: ")


def test_no_arguments_give_the_help_as_an_error():
    assert refusal(status=EXIT_USAGE) == run("--help").stdout


@pytest.mark.parametrize(
    ("command", "option"), [("analyze", "--json"), ("kernels", "--by"), ("steps", "--status")]
)
def test_each_command_has_its_own_help(command, option):
    text = run(command, "--help").stdout
    assert f"Usage: profileinsight {command} " in text
    assert f"\n  {option} " in text
    assert text == run("help", command).stdout


def test_the_version_is_printed():
    assert run("--version").stdout == "profileinsight 0.1.0\n"


def test_analyze_is_the_default_command():
    assert run(EXAMPLE).stdout == run("analyze", EXAMPLE).stdout


def test_options_may_stand_anywhere_and_take_an_equals_sign():
    assert run(EXAMPLE, "--steps=3-4").stdout == run("--steps", "3-4", EXAMPLE).stdout


def test_two_dashes_end_the_options(save, tmp_path):
    save(EXAMPLE.read_bytes(), "--json")
    assert run("--", "--json", cwd=tmp_path).stdout == run(EXAMPLE).stdout


@pytest.mark.parametrize(
    ("command", "has_gate"),
    [("diff", True), ("gpu check", True), ("analyze", False), ("gpu log", False)],
)
def test_the_help_names_status_1_only_where_there_is_a_gate(command, has_gate):
    assert ("1 gate failed" in run(*command.split(), "--help").stdout) == has_gate
