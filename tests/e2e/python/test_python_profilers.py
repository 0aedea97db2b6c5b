"""The function profiler and the line profiler, as objects and as a command."""

import re
import textwrap

import pytest

from support.package import measured, python
from support.program import EXIT_USAGE, run

pytestmark = pytest.mark.injects

JOB = """\
import asyncio, json, threading
from __main__ import measure, work
def leaf(amount):
    work(amount)
def numbers():
    for number in range(2):
        leaf(10)
        yield number
def fail():
    leaf(100)
    raise KeyError
def main():
    for _ in numbers():
        leaf(1)
    try:
        fail()
    except KeyError:
        with measure.region("handler"):
            leaf(1000)
    json.dumps(object(), default=lambda _: leaf(5))
def recurse(depth):
    work(1)
    if depth:
        recurse(depth - 1)
async def wait():
    await asyncio.sleep(0)
    work(3)
async def serve():
    await wait()
def in_thread():
    thread = threading.Thread(target=leaf, args=[7])
    thread.start()
    thread.join()
"""


@pytest.fixture
def with_job(tmp_path):
    (tmp_path / "job.py").write_text(JOB)

    def check(code):
        imports = "import job\nfrom profileinsight.profile import FunctionProfiler, LineProfiler\n"
        ending = "assert not any(measure.results().losses.values())"
        result = measured(imports + textwrap.dedent(code) + ending, cwd=tmp_path)
        assert "profileinsight:" not in result.stderr
        return result.stdout

    return check


def test_functions_get_their_own_work(with_job):
    with_job("""
        with FunctionProfiler("work", exclude=":work$"):
            job.main()
        job.main()
        assert sys.getprofile() is None
        assert tree() == {
            "main": (1, 1127), "main/numbers": (3, 20), "main/numbers/leaf": (2, 20),
            "main/leaf": (3, 1002), "main/fail": (1, 100), "main/fail/leaf": (1, 100),
            "main/handler": (1, None), "main/dumps": (1, 5), "main/dumps/<lambda>": (1, 5),
            "main/dumps/<lambda>/leaf": (1, 5), "handler": (1, None),
        }, tree()
        assert measure.results().rows[0].name == "main (job.py:12)"
    """)


def test_options_widen_and_narrow_the_function_profiler(with_job):
    with_job("""
        def inside_json():
            return [path for path in tree() if path.startswith("main/dumps/") and "encode" in path]
        FunctionProfiler(max_depth=2)(job.recurse)(5)
        assert tree().keys() == {"recurse", "recurse/work", "recurse/recurse"}, tree()
        FunctionProfiler()(job.main)()
        assert not inside_json()
        FunctionProfiler(include="/json/")(job.main)()
        assert inside_json()
        with FunctionProfiler("work", builtins=True):
            sorted([1, 2], key=lambda amount: job.leaf(amount) or 0)
            import colorsys
        assert (tree()["sorted"], tree()["sorted/<lambda>/leaf"]) == ((1, 3), (2, 3))
        assert "import colorsys" in tree()
    """)


def test_threads_that_start_meanwhile_are_followed(with_job):
    with_job("""
        with FunctionProfiler("work"):
            job.in_thread()
        assert tree()["leaf"] == (1, 7)
        with LineProfiler("work") as profiler:
            job.in_thread()
        assert profiler.lines()[job.__file__, 4]["work"].value == 7
    """)


def test_lines_get_their_own_work_and_hits(with_job):
    printed = with_job("""
        with LineProfiler("work") as profiler:
            job.main()
            job.recurse(3)
            job.asyncio.run(job.serve())
        assert sys.gettrace() is None
        lines = {
            line: (row.count, row["work"].value)
            for (path, line), row in profiler.lines().items() if path == job.__file__
        }
        expected = {
            4: (7, 1127), 7: (2, 20), 8: (4, 0), 13: (3, 20), 14: (2, 2), 16: (1, 100),
            19: (1, 1000), 20: (1, 5), 22: (4, 4), 24: (3, 3), 29: (2, 3),
        }
        assert {line: lines[line] for line in expected} == expected, lines
        own = sorted(line for path, line in profiler.lines() if path == "<string>")
        assert own == [6, 7, 8], own  # Its own `with` is on line 5.
        print(profiler)
    """)
    assert re.search(r"^main \(job\.py:12\) · 1 call · ", printed, re.M)
    assert re.search(r"^ +19 +1 .*% +1,000 {14}leaf\(1000\)$", printed, re.M)


def test_functions_that_share_a_line_keep_their_own_figures(tmp_path):
    (tmp_path / "short.py").write_text(
        "import dataclasses\n@dataclasses.dataclass\nclass Point: x: int\n"
        "def double(x): return 2 * x\nfor x in range(50): double(Point(x).x)\n"
    )
    listing = profile("--lines", tmp_path / "short.py").stderr
    assert sorted(re.findall(r"^ +4 +(\d+) .* def double", listing, re.M)) == ["1", "50"]
    assert max(map(float, re.findall(r"([\d.]+)%", listing))) <= 100
    assert "<string>" not in listing


def test_the_line_profiler_takes_chosen_functions_even_of_a_library(with_job):
    with_job("""
        import json
        profiler = LineProfiler(functions=[job.fail, json.dumps])
        profiler(job.main)()
        assert {path for path, _ in profiler.lines()} == {job.__file__, json.__file__}
        ours = {line for path, line in profiler.lines() if path == job.__file__}
        assert ours == {10, 11, *range(13, 21)}, ours
    """)


def test_losses_and_a_lost_hook_are_told():
    result = measured("""
        from profileinsight.profile import FunctionProfiler, LineProfiler
        def recurse(depth):
            return depth and recurse(depth - 1)
        with LineProfiler() as profiler:
            recurse(100)
        print(profiler)
        with FunctionProfiler():
            sys.setprofile(None)
    """)
    assert "hits are missing" in result.stdout
    assert "the profile is not whole" in result.stderr


SCRIPT = """\
import multiprocessing, sys, threading, sibling
def late():
    threading.main_thread().join()
    sibling.square(3)
def child():
    sibling.square(4)
threading.Thread(target=late).start()
worker = multiprocessing.get_context("fork").Process(target=child)
worker.start()
worker.join()
print(__name__, sys.argv[1:], sibling.square(2))
sys.exit(7)
"""


@pytest.fixture
def script_path(tmp_path):
    (tmp_path / "sibling.py").write_text("def square(x):\n    return x * x  # \x1b[2J\n")
    (tmp_path / "train.py").write_text(SCRIPT)
    return tmp_path / "train.py"


def profile(*arguments, **options):
    return python("-m", "profileinsight.profile", *arguments, **options)


def test_a_script_runs_as_without_the_profiler_and_leaves_its_tree(script_path, tmp_path):
    options = "--flat", "--components=cpu", "--output", tmp_path / "out"
    result = profile(*options, script_path, "--lines", "a", status=7)
    assert result.stdout == "__main__ ['--lines', 'a'] 4\n"
    assert len(re.findall(r"^square \(sibling\.py:1\) +2 ", result.stderr, re.M)) == 2
    assert re.search(r"^cpu +calls", result.stderr, re.M)
    assert "child" not in result.stderr
    assert "profileinsight:" not in result.stderr.replace("profileinsight: wrote", "")
    assert "late (train.py:2)" in run("tree", tmp_path / "out").stdout


def test_a_module_gets_its_listing(script_path, tmp_path):
    listing = profile("--lines", "-m", "train", cwd=tmp_path, status=7).stderr
    assert re.search(r"^ +2 +2 .* return x \* x  # \\x1b\[2J$", listing, re.M)
    assert "Regions of" not in listing


SELF_AWARE = """\
import atexit, pickle, sys
class Model: pass
atexit.register(lambda: print(pickle.loads(pickle.dumps(Model())).__class__))
print(sys.argv, sys.path[0], __file__, __package__, __spec__ and __spec__.name, __builtins__)
"""


@pytest.mark.parametrize("words", ["job/__main__.py a", "job a", "-m job a"])
def test_a_program_sees_what_it_would_without_the_profiler(tmp_path, words):
    (tmp_path / "job").mkdir()
    (tmp_path / "job/__main__.py").write_text(SELF_AWARE)
    plain, profiled = (start(*words.split(), cwd=tmp_path) for start in (python, profile))
    assert "__main__.Model" in plain.stdout
    assert profiled.stdout == plain.stdout
    assert "Model (job/__main__.py:2)" in profiled.stderr


def test_an_exception_shows_only_the_scripts_frames(tmp_path):
    (tmp_path / "fail.py").write_text("def fail():\n    raise KeyError(3)\nfail()\n")
    plain = python(tmp_path / "fail.py", status=1).stderr
    profiled = profile(tmp_path / "fail.py", status=1).stderr
    assert profiled.startswith(plain)
    assert "fail (fail.py:1)" in profiled


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no script to run"),
        ("absent.py", "no script 'absent.py'"),
        ("--components luck -m job", "no component 'luck'"),
        ("--include ( -m job", "regular expression"),
        ("--lines --flat -m job", "not for --lines"),
    ],
)
def test_wrong_usage_runs_nothing(words, message):
    assert message in profile(*words.split(), status=EXIT_USAGE).stderr
