"""A name from a trace cannot drive the terminal, or run as a spreadsheet's formula."""

import csv
import json
import re

import pytest

from support.program import on_terminal, refusal, rows, run
from support.timeline import Timeline

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]")


@pytest.fixture
def hostile(simulated, save):
    """A trace with escape sequences in every kind of name that a report shows."""
    data = simulated("example").data
    escaped = json.dumps(ESCAPES)[1:-1].encode()
    for name in (b"ampere_", b"aten::mm", b"dataset", b"save_", b"Linear_", b"model", b"Simulated"):
        assert name in data
        data = data.replace(name, name + escaped)
    return save(data)


@pytest.mark.parametrize("form", ["", "--json"])
def test_the_report_holds_no_control_characters(hostile, form):
    output = run(*form.split(), hostile).stdout
    assert "]0;title" in output
    assert not CONTROLS.search(output)


@pytest.mark.parametrize("form", ["", "--json", "--csv"])
@pytest.mark.parametrize("by", ["kernel", "operator", "module", "source"])
def test_tables_hold_no_control_characters(hostile, by, form):
    output = run("kernels", "--by", by, *form.split(), hostile).stdout
    assert "]0;title" in output
    assert not CONTROLS.search(output)


def test_a_terminal_gets_only_the_programs_own_colours(hostile):
    assert not CONTROLS.search(re.sub("\x1b\\[[0-9;]*m", "", on_terminal(hostile)))


def test_json_keeps_the_name_whole(hostile):
    assert rows("kernels", hostile)[0]["kernel"].startswith("ampere_" + ESCAPES)


def test_a_files_name_stays_text_in_errors_and_warnings(simulated, save, tmp_path):
    message = refusal(save(b"Killed", "bad\x1b[2J.json"))
    save(simulated("healthy").data)
    for output in (message, run(tmp_path).stdout):
        assert r"bad\x1b[2J.json" in output
        assert not CONTROLS.search(output)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+2", "'=1+2"),
        ("+1", "'+1"),
        ("-1+2", "'-1+2"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("  =1+2", "'  =1+2"),
        ("\t=1+2", r"\x09=1+2"),
        ("a\n=1+2", r"a\x0a=1+2"),
        ('a",=1+2', 'a",=1+2'),
    ],
)
def test_a_csv_cell_is_never_a_formula(save, name, cell):
    timeline = Timeline()
    timeline.kernel(name, 10, 110)
    output = run("kernels", "--csv", save(timeline.document())).stdout
    _header, row = csv.reader(output.splitlines())
    assert row == ["100000", "1.000000", "1", "100000", "100000", cell]
