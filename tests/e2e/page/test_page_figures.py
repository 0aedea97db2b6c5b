"""The page's figures are those of `--json`, and it has a section only where there is data."""

import pytest

import cluster
from support.jobs import Job, add, matmul
from support.measurements import counters, log, reasons
from support.page import TimelineView, about, column, durations, key_through, sections
from support.program import analyze, parse_json, rows, run
from support.recordings import MS, BuiltRecording
from support.traces import EXAMPLE, FIXTURES


def test_the_verdict_and_the_budget(open_page):
    page, report = open_page(EXAMPLE), analyze(EXAMPLE)
    assert page.locator("h1").inner_text() == page.title() == report["verdict"]["summary"]
    steps, budget = report["steps"], report["devices"][0]["budget"]
    assert durations(page.locator(".subject").inner_text()) == about(
        [steps["median_ns"], steps["mean_ns"], steps["worst_ns"]]
    )
    parts = {"compute": budget["compute_ns"], "exposed-copy": budget["exposed_copy_ns"]}
    parts |= {cause: budget["idle_by_cause_ns"][cause] for cause in ("input", "other")}
    assert page.locator("#budget tr").count() == len(parts)
    for name, ns in parts.items():
        time, share = page.locator(f"[data-part={name}] td").all_inner_texts()
        assert durations(time) == about([ns / steps["count"]])
        assert share == f"{ns / budget['window_ns']:.0%}"


def test_the_findings_and_their_gain(open_page):
    page, report = open_page(EXAMPLE), analyze(EXAMPLE)
    step_ns, together = report["plan"]["step_ns"], report["plan"]["together"]
    assert len(report["findings"]) == 2
    for card, finding in zip(page.locator(".finding").all(), report["findings"], strict=True):
        assert card.locator("h3").inner_text() == finding["title"]
        assert durations(card.locator(".saving").inner_text()) == about(
            [step_ns * finding["saving"][end] for end in ("expected", "low", "high")]
        )
        assert card.locator("pre").text_content() == finding["fix"]
    assert durations(page.locator("#gain").inner_text())[:4] == about(
        [step_ns] + [step_ns * (1 - together[end]) for end in ("expected", "high", "low")]
    )


def test_a_fix_is_copied_whole(open_page):
    page = open_page(EXAMPLE, permissions=["clipboard-read", "clipboard-write"])
    card = page.locator(".finding").nth(1)
    card.get_by_role("button", name="Evidence and fix").click()
    card.get_by_role("button", name="Copy").click()
    card.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == analyze(EXAMPLE)["findings"][1]["fix"]


def test_the_kernel_table_sorts(open_page):
    table = open_page(EXAMPLE).locator("#kernels")
    kernels = rows("kernels", EXAMPLE)

    def times(heading):
        return durations(" ".join(column(table, heading)))

    assert times("time") == about([row["total_ns"] for row in kernels[:10]])
    means = sorted(row["mean_ns"] for row in kernels)
    table.get_by_role("button", name="mean", exact=True).click()
    assert times("mean") == about(means[::-1][:10])
    table.get_by_role("button", name="mean").first.press("Enter")
    assert times("mean") == about(means[:10])
    assert table.locator("[aria-sort=ascending]").inner_text() == "mean"

    table.get_by_role("button", name="Operators").click()
    operators = rows("kernels", "--by", "operator", EXAMPLE)
    assert column(table, "operator") == [row["operator"] for row in operators[:10]]


def test_a_long_table_grows_and_filters(open_page, save):
    job = Job().steps(3, *(matmul(100 + n, kernel=f"kernel_{n}") for n in range(30)))
    table = open_page(save(job.document())).locator("#kernels")
    assert len(column(table, "kernel")) == 10
    table.get_by_role("button", name="Show more").click()
    assert len(column(table, "kernel")) == 30
    table.get_by_role("searchbox").fill("KERNEL_1")
    assert column(table, "kernel") == [f"kernel_{n}" for n in range(19, 9, -1)]


def test_step_times_and_the_flame_graph(open_page):
    page = open_page(EXAMPLE)
    steps = rows("steps", EXAMPLE)
    tip = key_through(page, "#steps", *["ArrowRight"] * 7)
    assert tip.startswith("Step 7")
    assert "slow" in tip
    assert durations(tip)[0] == about(steps[6]["duration_ns"])
    page.keyboard.press("Enter")
    assert TimelineView(page).span == pytest.approx(steps[6]["duration_ns"], rel=0.03)

    total = sum(row["total_ns"] for row in rows("kernels", EXAMPLE))
    assert durations(key_through(page, "#flame", "Home")) == about([total])


def test_a_sampled_program_has_a_flame_graph(open_page, tmp_path):
    job = BuiltRecording()
    for time in range(0, 500 * MS, 10 * MS):
        job.sample(time, "/src/main.c(9): main", "[libz.so.1](0): inflate")
    page = open_page(job.write(tmp_path))
    tip = key_through(page, "#flame", "End")
    assert "inflate" in tip
    assert "GPU" not in tip + page.locator("#flame").inner_text()
    assert durations(tip) == about([500 * MS])


def test_the_roofline(open_page, save):
    trace = save(Job().steps(3, matmul(1000, [[4096, 4096], [4096, 4096]]), add(200)).document())
    product = rows("roofline", trace)[0]
    tip = key_through(open_page(trace), "#roofline", "Home")
    assert f"TFLOPS {product['tflops']:.0f} " in tip
    assert f"FLOPs a byte {product['flops'] / product['bytes']:,.0f} " in tip


def test_a_profile_without_a_gpu_has_memory_but_no_kernels(open_page):
    trace = FIXTURES / "cpu-memory.json.gz"
    page = open_page(trace)
    assert {"Timeline", "Memory"} <= set(sections(page))
    assert not {"Kernels", "Ranks", "Telemetry"} & set(sections(page))
    [host] = parse_json(run("memory", "--json", trace).stdout)["devices"]
    _, number, unit, *_ = page.locator(".peak").inner_text().split()
    assert float(number) * {"KiB": 2**10, "MiB": 2**20}[unit] == about(host["peak_bytes"])
    assert "Allocated" in key_through(page, "#memory", "End")


def test_telemetry_and_counters_have_no_timeline(open_page, save):
    page = open_page(save(log(lambda second: {"load": 80 + second}), "smi.csv"))
    assert sections(page) == ["Verdict", "Telemetry", "About"]
    assert key_through(page, "#telemetry", "End").endswith("Load 99%")

    table = save(counters(("scale", {"microseconds": 250})), "ncu.csv")
    page = open_page(table)
    assert "Timeline" not in sections(page)
    assert page.locator("#budget").count() == 0
    assert durations(*column(page.locator("#roofline"), "time")) == about([250_000])


def test_telemetry_opens_on_the_throttled_gpu(open_page, save):
    hot = {"clock": 900, "temperature": 90, "reasons": reasons(0x20)}
    path = save(log({}, {}, hot, {}), "smi.csv")
    assert [gpu["throttle"] for gpu in analyze(path)["telemetry"]] == [None, None, "heat", None]
    page = open_page(path)
    page.locator("[data-id=throttling]").get_by_text("Show the figures").click()
    assert page.evaluate("document.activeElement.id") == "telemetry"
    assert page.locator("#telemetry option:checked").inner_text() == "GPU 2 · slowed: heat"


def test_a_straggler_stands_out_among_ranks(open_page, tmp_path):
    fault = cluster.Fault("slow-kernels", 1.6, rank=5)
    cluster.write_job(cluster.Job(data=8, steps=4, fault=fault), tmp_path / "job")
    page = open_page(tmp_path / "job")
    worst = rows("ranks", tmp_path / "job")[0]
    assert column(page.locator("#ranks"), "rank")[0] == "5" == str(worst["rank"])
    tip = key_through(page, "#ranks", "Home", *["ArrowDown"] * 5)
    assert tip.startswith("Rank 5, step")
    assert float(tip.split()[-1].strip("%")) / 100 == pytest.approx(worst["excess"], abs=0.05)

    page.locator("[data-id=straggler] h3 button").click()
    devices = [row for row in TimelineView(page).rows if "GPU" in row]
    assert len(devices) == 2
    assert "Rank 5 (late) · GPU 5" in devices
    assert "rank 5" in page.locator("#about").inner_text()
    assert "summaries only" in page.locator("#about").inner_text()


def test_two_runs_side_by_side(open_page, simulated):
    runs = simulated("input-bound").path, simulated("healthy").path
    page, diff = open_page("diff", *runs), parse_json(run("diff", "--json", *runs).stdout)
    for side in ("before", "after"):
        assert durations(page.locator(f"#{side} .figure").inner_text()) == about(
            [diff[side]["step_ns"]]
        )
    before, after = (page.locator(side).bounding_box() for side in ("#before", "#after"))
    assert before["y"] == after["y"]
    assert before["x"] + before["width"] < after["x"]
    assert durations(" ".join(column(page.locator("#changes"), "change"))) == about(
        [part["change_ns"] for part in diff["parts"][:10]]
    )
    assert "input-pipeline" in diff["findings_gone"]
    assert "gone" in page.locator("#before [data-id=input-pipeline]").inner_text()
    assert {"Before · GPU 0", "After · GPU 0"} <= set(TimelineView(page).rows)
