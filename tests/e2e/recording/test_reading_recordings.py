"""How samples and traces combine, on recordings whose truth is known."""

import gzip
import json

import pytest

from support.program import ROOT, analyze, prose, refusal
from support.recordings import MS, BuiltRecording, stacks_of

KEPT = ROOT / "tests/fixtures/recording-format-1"
MAIN = "/src/main.c(9): main"
DECODE = "/src/io.c(12): decode"
SHUFFLE = "/src/io.c(40): shuffle"


def idle_by_place(result):
    places = {}
    for site in result["devices"][0]["idle_sites"]:
        source = site["where"]["source"] or {}
        key = (source.get("function"), source.get("line"))
        places[key] = places.get(key, 0) + site["ns"]
    return places


def warnings_of(result):
    return [warning["id"] for warning in result["warnings"]]


def test_a_long_gap_is_shared_among_its_samples(tmp_path):
    job = BuiltRecording()
    for start in range(0, 500 * MS, 50 * MS):
        job.launch(start, MS)
        for offset, frame in zip((5, 15, 25, 35, 45), [DECODE] * 4 + [SHUFFLE], strict=True):
            job.sample(start + offset * MS, MAIN, frame)
    result = analyze(job.write(tmp_path))
    places = idle_by_place(result)
    assert places["decode", 12] / places["shuffle", 40] == pytest.approx(39 / 10, rel=0.01)
    assert result["findings"][0]["where"][0]["source"]["function"] == "decode"
    assert [entry["format"] for entry in result["inputs"]] == ["recording"]
    assert "Python" not in json.dumps(result)
    assert "torch" not in json.dumps(result)


def test_gaps_without_a_sample_borrow_only_from_gaps_between_the_same_calls(tmp_path):
    job = BuiltRecording()
    for step, start in enumerate(range(0, 400 * MS, MS)):
        job.launch(start, 10_000, site=1)
        job.launch(start + 600_000, 10_000, site=2)
        if step % 20 == 0:
            job.sample(start + 300_000, MAIN, DECODE)
        if step % 100 == 10:
            job.sample(start + 800_000, MAIN, SHUFFLE)
    places = idle_by_place(analyze(job.write(tmp_path)))
    assert places["decode", 12] / places["shuffle", 40] == pytest.approx(589 / 389, rel=0.02)


def test_one_sample_does_not_speak_for_many_gaps(tmp_path):
    job = BuiltRecording()
    for start in range(0, 100 * MS, MS):
        job.launch(start, 10_000)
    job.sample(50_500_000, MAIN, DECODE)
    assert idle_by_place(analyze(job.write(tmp_path)))["decode", 12] < MS


def test_a_blocked_read_is_a_wait_for_data(tmp_path):
    job = BuiltRecording()
    for start in range(0, 200 * MS, 20 * MS):
        job.launch(start, 2 * MS)
        library = ("[libc.so.6](0): fread", "[libc.so.6](0): read")
        job.sample(start + 10 * MS, MAIN, DECODE, *library, state="blocked")
    result = analyze(job.write(tmp_path))
    assert result["verdict"]["bound"] == "input"
    where = result["findings"][0]["where"][0]
    assert (where["source"]["line"], where["operator"]) == (12, "fread")


@pytest.mark.parametrize("by_samples", [False, True])
def test_a_sync_has_its_line(tmp_path, by_samples):
    job = BuiltRecording()
    site = {} if by_samples else {"site": 77}
    job.site(77, "/src/main.c(30): main", "[job](0): cl::Queue::finish")
    for step, start in enumerate(range(0, 200 * MS, 2 * MS)):
        job.launch(start, MS)
        job.span("cuda_runtime", "cudaDeviceSynchronize", start + 10_000, MS, **site)
        if by_samples and step % 10 == 0:
            job.sample(start + MS // 2, "/src/main.c(30): main", "[libcuda.so.1](0): cuSync")
    findings = {finding["id"]: finding for finding in analyze(job.write(tmp_path))["findings"]}
    assert findings["host-sync"]["where"][0]["source"]["line"] == 30


def pytorch_job():
    job = BuiltRecording()
    job.heading = {"format": 1}
    for step, start in enumerate(range(0, 200 * MS, 40 * MS)):
        job.span("user_annotation", f"ProfilerStep#{step}", start, 40 * MS)
        job.span("python_function", "train.py(5): augment", start, 30 * MS)
        job.span("cpu_op", "aten::mm", start + 31 * MS, 100_000)
        job.launch(start + 31 * MS + 10_000, 8 * MS)
    return job


def test_native_functions_add_to_pythons_lines_and_change_no_figure(tmp_path):
    job = pytorch_job()
    plain = analyze(job.write(tmp_path / "plain"))
    for time in range(5 * MS, 200 * MS, 10 * MS):
        interpreter = "[libpython3.11.so.1.0](0): _PyEval_EvalFrameDefault"
        job.sample(time, interpreter, DECODE, "[libz.so.1](0): inflate")
    worker = BuiltRecording(process=8)
    worker.sample(0, MAIN)
    worker.write(tmp_path / "sampled")
    result = analyze(job.write(tmp_path / "sampled"))
    where = result["findings"][0]["where"][0]
    assert (where["source"]["file"], where["source"]["line"]) == ("train.py", 5)
    assert where["operator"] == "decode (io.c:12)"
    assert result["devices"][0]["budget"] == plain["devices"][0]["budget"]
    assert result["findings"][0]["saving"] == plain["findings"][0]["saving"]
    assert warnings_of(result) == warnings_of(plain)
    assert len(result["inputs"]) == 1


def test_a_recorded_step_time_counts_as_the_option_does(tmp_path):
    job = pytorch_job()
    given = analyze(job.write(tmp_path / "plain"), "--step-time", "30ms")
    job.heading["unprofiled_step_ns"] = 30 * MS
    assert analyze(job.write(tmp_path / "timed"))["plan"] == given["plan"]
    assert analyze(tmp_path / "plain")["plan"] != given["plan"]


def test_of_sampled_processes_the_workers_are_reported(tmp_path):
    for process, rank, count in ((1, None, 90), (2, 0, 2), (3, 0, 50), (4, 1, 40)):
        job = BuiltRecording(process, rank)
        for time in range(count):
            job.sample(time * 10 * MS, MAIN, DECODE if process > 2 else SHUFFLE)
        job.write(tmp_path)
    assert stacks_of(tmp_path) == {("main.c:9 main", "io.c:12 decode"): 900 * MS}


def test_a_few_traced_allocations_do_not_stand_for_the_job(tmp_path):
    shell = BuiltRecording(1)
    shell.span("system_call", "malloc", 0, 7000)
    shell.sample(10 * MS, "[dash](0): (no symbol)", "[libc.so.6](0): wait4", state="blocked")
    shell.write(tmp_path)
    job = BuiltRecording(2)
    job.span("system_call", "malloc", 0, 7000)
    for time in range(5 * MS, 500 * MS, 10 * MS):
        job.sample(time, MAIN, DECODE)
    text = prose(job.write(tmp_path))
    assert "The costliest place, in decode, takes 100%" in text
    assert "Host · 500 ms" in text


def test_borrowed_samples_keep_their_callers_and_lie_inside_their_range(tmp_path):
    job = BuiltRecording()
    for step, start in enumerate(range(0, 100 * MS, 2 * MS)):
        job.span("user_annotation", f"ProfilerStep#{step}", start, 2 * MS)
        job.span("user_annotation", "load", start, 2 * MS - 1000)
        if step % 5 == 0:
            job.sample(start + MS, MAIN, DECODE)
    stacks = stacks_of(job.write(tmp_path))
    assert [stack for stack in stacks if "io.c:12 decode" in stack] == [
        ("load", "main.c:9 main", "io.c:12 decode")
    ]


def test_regions_that_differ_in_their_offset_stay_apart(tmp_path):
    job = BuiltRecording()
    names = ("omp parallel main+0x44", "omp parallel main+0x1a8")
    for number, name in enumerate(names):
        job.span("user_annotation", name, number * MS, MS)
    assert stacks_of(job.write(tmp_path)) == {(name,): MS for name in names}


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        ("[gzip](0): (no symbol)", "in unnamed code of gzip,"),
        ("[unknown](0): (no stack)", "in code that gave no stack,"),
    ],
)
def test_a_place_without_a_name_is_described(tmp_path, frame, words):
    job = BuiltRecording()
    job.sample(0, frame)
    assert words in prose(job.write(tmp_path))


@pytest.mark.parametrize(("count", "is_doubted"), [(1, True), (30, False)])
def test_a_verdict_from_a_few_samples_says_so(tmp_path, count, is_doubted):
    job = BuiltRecording()
    for i in range(count):
        job.sample(i * 10 * MS, MAIN)
    assert ("too short" in analyze(job.write(tmp_path))["verdict"]["summary"]) == is_doubted


def test_a_recorded_job_without_a_gpu_is_not_told_to_use_pytorchs_profiler(tmp_path):
    job = BuiltRecording()
    job.heading = {"format": 1}
    job.span("cpu_op", "aten::mm", 0, MS)
    spots = analyze(job.write(tmp_path))["blind_spots"]
    assert "no-device-activity" not in [spot["id"] for spot in spots]


def test_blocking_copies_of_opencl_get_no_fix_in_cuda(tmp_path):
    job = BuiltRecording()
    for link, start in enumerate(range(0, 200 * MS, 10 * MS), 1):
        call, copy = {"correlation": 2 * link}, {"correlation": 2 * link + 1}
        place = {"device": 0, "stream": 1}
        job.span("opencl_runtime", "clEnqueueWriteBuffer (blocking)", start, 5 * MS, **copy)
        job.span("gpu_memcpy", "Memcpy HtoD", start + 9000, 4 * MS, bytes=1 << 24, **copy, **place)
        job.span("opencl_runtime", "clEnqueueNDRangeKernel", start + 6 * MS, 5000, **call)
        job.span("kernel", "relax", start + 6 * MS + 6000, 3 * MS, **call, **place)
    fixes = {found["id"]: found["fix"] for found in analyze(job.write(tmp_path))["findings"]}
    assert "CL_MEM_ALLOC_HOST_PTR" in fixes["pageable-copy"]
    assert "cuda" not in str(fixes)


def test_programs_that_a_script_runs_in_turn_are_one_run(tmp_path):
    for process in (1, 2):
        job = BuiltRecording(process)
        job.launch(process * 1000 * MS, MS)
        job.write(tmp_path / "one")
        job.write(tmp_path / f"apart-{process}")
    assert len(analyze(tmp_path / "one")["inputs"]) == 2
    assert "more than one run" in refusal(*tmp_path.glob("apart-*"))


def test_lost_events_are_a_warning(tmp_path):
    job = BuiltRecording()
    job.launch(0, MS)
    job.heading["lost_events"] = 1234
    assert "The recording lacks 1,234 events" in prose(job.write(tmp_path))


def test_a_later_format_is_refused(tmp_path):
    job = BuiltRecording()
    job.launch(0, MS)
    job.heading["format"] = 2
    assert "format 2, and this release reads up to 1" in refusal(job.write(tmp_path))


def test_the_first_format_is_still_read():
    result = analyze(KEPT)
    first_two = [(f["id"], f["where"][0]["source"]["function"]) for f in result["findings"][:2]]
    assert first_two == [("input-pipeline", "load_batch"), ("host-sync", "train")]
    assert result["warnings"] == []


def unpack_kept(folder):
    """The path of its samples."""
    for path in KEPT.iterdir():
        (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    return next(folder.glob("*.samples.json"))


def test_samples_may_have_their_members_in_any_order(tmp_path):
    samples = unpack_kept(tmp_path)
    together, alone = prose(tmp_path), prose(samples)
    samples.write_text(json.dumps(dict(reversed(json.loads(samples.read_text()).items()))))
    assert (prose(tmp_path), prose(samples)) == (together, alone)


@pytest.mark.parametrize("text", ["", "Permission denied", '{"traceEvents": []}'])
def test_samples_that_cannot_be_read_are_a_warning(tmp_path, text):
    unpack_kept(tmp_path).write_text(text)
    assert "has samples beside it that cannot be read" in prose(tmp_path)


def test_the_costliest_place_is_that_of_all_ranks(tmp_path):
    for rank, decoding in ((0, 40), (1, 90)):
        job = BuiltRecording(rank + 1, rank)
        for number in range(100):
            job.sample(number * 10 * MS, MAIN, DECODE if number < decoding else SHUFFLE)
        job.write(tmp_path)
    assert "The costliest place, in decode, takes 65%" in prose(tmp_path)


def test_samples_that_are_cut_anywhere_leave_the_trace_whole(tmp_path):
    (trace,) = KEPT.glob("*.trace.json.gz")
    (tmp_path / "job.trace.json.gz").write_bytes(trace.read_bytes())
    samples = gzip.decompress(next(KEPT.glob("*.samples.json.gz")).read_bytes())
    totals = analyze(KEPT)["devices"][0]["totals"]
    for size in (0, 100, 4096, *range(4200, len(samples), len(samples) // 7)):
        (tmp_path / "job.samples.json").write_bytes(samples[:size])
        assert analyze(tmp_path)["devices"][0]["totals"] == totals
