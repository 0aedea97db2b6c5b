"""Every file is written whole or not at all, never over an input, and holds no secret."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time

import pytest

from support.exports import page_data, query
from support.program import EXIT_INPUT, EXIT_USAGE, HANG_SECONDS, PROGRAM, ROOT, refusal, run
from support.traces import EXAMPLE, load

NAMES = ["out.html", "out.json", "out.json.gz", "out.folded", "out.sqlite"]
EACH_KIND = pytest.mark.parametrize("name", NAMES)


def writing(path, *inputs):
    if path.name.endswith(".html"):
        return ["analyze", "--html", path, *inputs]
    return ["export", "--output", path, *inputs]


def start(arguments, **options):
    return subprocess.Popen(
        [PROGRAM, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


@EACH_KIND
def test_it_replaces_its_own_file_and_keeps_its_mode(tmp_path, name):
    path = tmp_path / name
    run(*writing(path, EXAMPLE, "--steps", "3"))
    first = path.read_bytes()
    path.chmod(0o640)
    run(*writing(path, EXAMPLE))
    assert path.read_bytes() != first
    assert path.stat().st_mode & 0o777 == 0o640
    assert os.listdir(tmp_path) == [name]


@EACH_KIND
def test_a_write_that_fails_leaves_the_old_file(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    with start(
        writing(path, EXAMPLE),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    ) as process:
        message = process.stderr.read()
    assert process.returncode == EXIT_INPUT
    assert re.search(rf"{name}: cannot write.*File too large\nTry: free some space", message)
    assert (os.listdir(tmp_path), path.read_text()) == ([name], "old")


@pytest.mark.parametrize("name", NAMES[:-1])
def test_a_full_disk_is_named(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    result = run(*writing(tmp_path / name, EXAMPLE), statuses=(EXIT_INPUT,))
    assert "the disk is full" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(tmp_path, number):
    with start(
        writing(tmp_path / "out.html", "-"),
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + HANG_SECONDS
        while not os.listdir(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.005)
        assert len(os.listdir(tmp_path)) == 1
        process.send_signal(number)
        assert process.wait(HANG_SECONDS) == -number
    assert os.listdir(tmp_path) == []


def test_a_bad_input_or_a_missing_folder_leaves_nothing(tmp_path):
    assert "No such file" in refusal(*writing(tmp_path / "out.html", tmp_path / "absent.json"))
    assert "Try: make its folder" in refusal(*writing(tmp_path / "absent/out.html", EXAMPLE))
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("link", [None, os.symlink, os.link], ids=["itself", "symbolic", "hard"])
@pytest.mark.parametrize("given", ["file", "folder"])
@pytest.mark.parametrize("option", [["--html"], ["export", "--format=perfetto", "--output"]])
def test_never_over_an_input(save, tmp_path, link, given, option):
    trace = target = save(EXAMPLE.read_bytes(), "run/trace.json.gz")
    if link:
        link(trace, target := tmp_path / "link")
    path = trace if given == "file" else trace.parent
    assert "it is an input" in refusal(*option, target, path, status=EXIT_USAGE)
    assert trace.read_bytes() == EXAMPLE.read_bytes()


def test_never_over_standard_input_or_either_side_of_a_diff(tmp_path):
    exported = tmp_path / "out.json"
    run(*writing(exported, EXAMPLE))
    with exported.open() as file, start(writing(exported, "-"), stdin=file) as process:
        assert "it is an input" in process.stderr.read()
    message = refusal("diff", EXAMPLE, exported, "--html", exported, status=EXIT_USAGE)
    assert "it is an input" in message


def test_never_over_a_companion_or_another_profile(tmp_path):
    folder = shutil.copytree(ROOT / "fuzz/seeds/rocm-text", tmp_path / "run")
    for name in ("agent_info.csv", "hip_api_trace.csv", "marker_api_trace.csv", "legacy.json"):
        arguments = ["--html", folder / name, folder / "kernel_trace.csv"]
        assert "is not written over" in refusal(*arguments, status=EXIT_USAGE)


def test_a_page_may_lie_among_the_inputs_or_behind_a_link(save, tmp_path):
    folder = save(EXAMPLE.read_bytes(), "run/trace.json.gz").parent
    first = run("--html", folder / "report.html", folder).stdout
    (tmp_path / "link.html").symlink_to(folder / "report.html")
    assert run("--html", tmp_path / "link.html", folder).stdout == first == run(folder).stdout
    assert (tmp_path / "link.html").is_symlink()


@pytest.mark.parametrize("status", [0, 1])
def test_open_gives_the_browser_the_page(tmp_path, monkeypatch, status):
    browser = tmp_path / "bin/xdg-open"
    browser.parent.mkdir()
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" >"{tmp_path}/opened"\nexit {status}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("PATH", str(browser.parent))
    monkeypatch.delenv("BROWSER", raising=False)
    for options, name in ([], "profileinsight-report.html"), (["--html=-a; b.html"], "-a; b.html"):
        result = run("--open", *options, EXAMPLE, cwd=tmp_path)
        assert (tmp_path / "opened").read_text() == str(tmp_path / name)
        assert ("No browser started" in result.stderr) == (status != 0)


def all_files(folder, trace):
    folder.mkdir()
    for name in NAMES:
        run(*writing(folder / name, trace))
    run("diff", trace, trace, "--html", folder / "diff.html")
    return folder


def test_no_file_holds_the_environment_or_a_token(save, tmp_path):
    body = "Zq7" * 12
    token = "hf" + "_" + body
    document = load(EXAMPLE) | {
        "env": {"MY_PASSWORD": body, "PLACE": "Quuxville"},
        "note": "Quuxville",
    }
    for event in document["traceEvents"]:
        event.setdefault("args", {})["owner"] = "Quuxville"
    data = json.dumps(document)
    for name in ("32x5_nt", "aten::mm", "__getitem__", "Linear_", "Simulated NVIDIA GPU"):
        assert name in data
        data = data.replace(name, f"{name} {token} ")
    for path in all_files(tmp_path / "out", save(data.encode())).iterdir():
        if path.suffix != ".gz":
            assert b"****" in path.read_bytes()
            assert not re.search(b"Zq7Zq7|Quuxville", path.read_bytes())


def test_a_hostile_name_stays_text(save, tmp_path):
    name = "</script><img src=x onerror=alert(1)><!-- @PI_DATA@ \\\"'); DROP TABLE steps; \x1b[2J"
    document = load(EXAMPLE)
    for event in document["traceEvents"]:
        if event.get("cat") in ("kernel", "cpu_op"):
            event["name"] = name
    document["deviceProperties"][0]["name"] = name
    folder = all_files(tmp_path / "out", save(document))
    for page in ("out.html", "diff.html"):
        assert "<img src=x" not in (folder / page).read_text()
        assert name in page_data(folder / page)["runs"][0]["timelines"][0]["names"]
    assert {
        e["name"] for e in load(folder / "out.json")["traceEvents"] if e.get("cat") == "kernel"
    } == {name}
    sql = "SELECT DISTINCT name FROM activities WHERE kind = 'kernel'"
    assert query(sql, folder / "out.sqlite") == query(sql, folder / "out.json") == [(name,)]
    for form in ([], ["--csv"]):
        assert "\x1b" not in run("query", sql, folder / "out.sqlite", *form).stdout
    assert "\x1b" not in (folder / "out.folded").read_text()
