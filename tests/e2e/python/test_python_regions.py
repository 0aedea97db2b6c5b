"""profileinsight.measure. The toolkit is one for each process, so each test starts its own."""

import signal

import pytest

from support.package import LIBRARIES, measured, python, script
from support.program import ROOT, run

pytestmark = pytest.mark.injects


def test_with_no_set_up_the_tree_is_printed_at_exit():
    report = python(ROOT / "examples/python/regions.py").stderr
    rows = {line[:12].rstrip(): line[12:].split()[:1] for line in report.splitlines()}
    assert (rows["batch"], rows["  load"], rows["  update"]) == (["5"], ["5"], ["5"])


def test_regions_nest_as_decorators_and_context_managers():
    result = measured("""
        measure.select(measure.component("work"))
        @measure.region
        def bare(depth):
            "Text."
            work(1)
            return depth and bare(depth - 1)
        class Model:
            @measure.region("named")
            @classmethod
            def fail(cls):
                work(10)
                raise KeyError
        with measure.region("outer"):
            bare(1)
            try:
                Model.fail()
            except KeyError:
                work(100)
        assert tree() == {
            "outer": (1, 112), "outer/bare": (1, 2), "outer/bare/bare": (1, 1),
            "outer/named": (1, 10),
        }, tree()
        assert measure.results()["outer"]["work"].self == 100
        assert tree(flat=True)["bare"] == (2, 2)
        assert (bare.__name__, bare.__doc__) == ("bare", "Text.")
    """)
    assert "profileinsight:" not in result.stderr


def test_a_generator_is_measured_only_while_it_runs():
    measured("""
        @measure.region(components="work")
        def batches():
            try:
                work((yield 1))
                yield 2
            except KeyError:
                return "caught"
            finally:
                work(10)
        first, second = batches(), batches()
        assert (next(first), work(1000), first.send(5)) == (1, None, 2)
        first.close()
        next(second)
        try:
            second.throw(KeyError)
        except StopIteration as stop:
            assert stop.value == "caught"
        assert tree() == {"batches": (5, 25)}, tree()
    """)


def test_regions_of_tasks_overlap_without_ending_each_other():
    measured("""
        import asyncio
        shared = measure.region("shared", "work")
        @measure.region("task")
        async def task(before, mine, theirs):
            work(before)
            with shared:
                theirs.set()
                await mine.wait()
                work(1)
        async def main():
            a, b = asyncio.Event(), asyncio.Event()
            await asyncio.gather(task(0, a, b), task(100, b, a))
        asyncio.run(main())
        results = measure.results()
        assert [(row.kind, row.count) for row in results] == [("overlapping", 2)] * 2
        assert (results["shared"]["work"].min, results["shared"]["work"].max) == (1, 102)
        assert not any(results.losses.values())
    """)


def test_spans_steps_counters_pauses_and_threads():
    measured("""
        import threading
        span = measure.start("span", ["work"])
        measure.step()
        for _ in range(3):
            with measure.region("read"):
                measure.count("bytes", 1024, unit="B")
            measure.step()
        with measure.paused(), measure.region("read"):
            work(7)
        span.stop()
        span.stop()
        thread = threading.Thread(target=measure.region("read")(lambda: None))
        thread.start()
        thread.join()
        assert tree() == {"span": (1, 7), "step": (3, None), "read": (4, None)}, tree()
        results = measure.results(by_thread=True)
        reads = [(row.thread, row.count) for row in results if row.name == "read"]
        assert reads == [(0, 3), (1, 1)] and not any(results.losses.values())
        assert measure.results()["read"]["bytes"].sum == 3072
        [counter] = [metric for metric in results.metrics if metric.name == "bytes"]
        assert (counter.unit, counter.is_counter) == ("B", True)
    """)


def test_a_meter_is_a_component_alone():
    result = measured("""
        import concurrent.futures, profileinsight
        meter = measure.Meter("work")
        for amount in (2, 4):
            with meter:
                work(amount)
        assert (meter.value, meter.statistics.mean, meter.statistics.count) == (4, 3, 2)
        assert meter.stop() is None
        with concurrent.futures.ThreadPoolExecutor() as pool:
            assert isinstance(pool.submit(meter.start).exception(), profileinsight.Error)
        with measure.Meter(measure.component("wall_clock")) as wall:
            pass
        assert (wall.component.name, wall.component.unit) == ("wall", "s") and wall.value > 0
        assert measure.components()[-1].name == "work"
        assert measure.components()[0].why_unavailable is None
    """)
    assert result.stderr == ""


def test_a_failed_reading_is_unknown_and_spares_the_job():
    result = measured("""
        readings = iter([3, None, 5])
        level = measure.register_component("level", lambda: next(readings), kind="level")
        for _ in range(4):
            with measure.region("call", level):
                pass
        row = measure.results()["call"]
        assert (row.count, row["level"].count, row["level"].value) == (4, 2, 4)
        measure.region("left open", "work").__enter__()
    """)
    assert "the component level has raised StopIteration" in result.stderr


def test_mistakes_are_exceptions():
    measured("""
        def fails(call, kind, words):
            try:
                call()
            except kind as error:
                assert words in str(error), error
            else:
                sys.exit(f"no error: {words}")
        fails(lambda: measure.configure(mode="round"), ValueError, "tree")
        fails(lambda: measure.configure(colour="red"), ValueError, "COLOUR")
        fails(lambda: measure.Meter("luck"), ValueError, "luck")
        fails(lambda: measure.select("luck"), ValueError, "luck")
        fails(lambda: measure.register_component("work", int), ValueError, "work")
        fails(lambda: measure.region(3), TypeError, "name or a function")
        fails(lambda: measure.region("a\\0b"), ValueError, "null")
        fails(measure.region().__enter__, TypeError, "needs a name")
        fails(lambda: measure.results(others=[b"junk"]), Exception, "damaged")
        for outer in "ab":
            with measure.region(outer), measure.region("inner"):
                pass
        fails(lambda: measure.results()["inner"], KeyError, "give its path")
        assert measure.results()["b", "inner"].count == 1 and "c" not in measure.results()
        fails(lambda: measure.configure(mode="flat"), ValueError, "MODE")
    """)


def test_results_merge_and_become_a_frame_and_files(tmp_path):
    result = measured(
        """
        import json, pathlib
        measure.configure(output=pathlib.Path("out"), components=["work"], report="off")
        assert measure.settings()["components"] == "work"
        with measure.region("solve"):
            work(2)
        merged = measure.results(others=[measure.results().pack()])
        frame = merged.table().set_index(["path", "metric"])
        assert frame.loc[("solve", "work"), ["calls", "sum"]].tolist() == [2, 4]
        assert json.loads(merged.to_json())["profileinsight"]["process_count"] == 2
        print(merged)
        """,
        cwd=tmp_path,
    )
    assert ("solve" in result.stdout, result.stderr) == (True, "")
    assert "solve" in run("tree", tmp_path / "out").stdout


def test_workers_of_multiprocessing_write_their_results(tmp_path):
    code = """
        import multiprocessing
        from profileinsight import measure
        def load():
            with measure.region("load"):
                pass
        worker = multiprocessing.get_context("fork").Process(target=load)
        worker.start()
        worker.join()
    """
    script(code, PROFILEINSIGHT_OUTPUT=str(tmp_path))
    assert "load" in run("tree", tmp_path).stdout


def test_ctrl_c_still_reports():
    code = """
        from profileinsight import measure
        with measure.region("interrupted"):
            raise KeyboardInterrupt
    """
    assert "\ninterrupted " in script(code, status=-signal.SIGINT).stderr


def test_c_code_that_came_first_shares_the_tree(tmp_path):
    name = "libprofileinsight-measure.so.0"
    with open(f"{LIBRARIES['PROFILEINSIGHT_LIBRARY_PATH']}/{name}", "rb") as library:
        (tmp_path / name).write_bytes(library.read())
    code = """
        import ctypes, sys
        extension = ctypes.CDLL(sys.argv[1])
        from profileinsight import measure
        with measure.region("python"):
            extension.pi_region_begin(b"c")
            extension.pi_region_end(b"c")
        assert measure.results()["c"].path == ("python", "c")
    """
    script(code, tmp_path / name)


def test_switched_off_it_measures_nothing():
    code = """
        @measure.region(components="work")
        def job():
            return 7
        assert (job(), tree()) == (7, {})
    """
    assert measured(code, PROFILEINSIGHT_ENABLED="0").stderr == ""
