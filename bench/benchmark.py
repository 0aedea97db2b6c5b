"""Time `profileinsight analyze --json` beside its peers, as a Markdown report.

The peers are HolisticTraceAnalysis (HTA) for PyTorch traces, and nsys-ai for Nsight Systems.
Without arguments it runs the standard profiles, made from ../shared (3.9 GB in build/bench/), and
exits with status 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import inputs
import measure
import nsight
from measure import Cost, RunError
from targets import Target, print_table, print_targets

COPIES = 6
GROWTH = 10
# The events of category "kernel" in each trace.
KERNELS_PER_COPY = 19_370
KERNELS_WITH_STACKS = 8_042


@dataclass
class Row:
    name: str
    trace: Path
    json_bytes: int
    ours: Cost
    peer: Cost | None = None

    @property
    def speedup(self) -> float | None:
        return self.peer.seconds / self.ours.seconds if self.peer else None

    @property
    def memory_percent(self) -> float:
        return 100 * self.ours.peak_bytes / self.json_bytes

    def cells(self) -> list[str]:
        return [
            self.name,
            f"{self.json_bytes / 1e6:,.1f} MB",
            f"{self.ours.seconds:.3f} s",
            f"{self.json_bytes / self.ours.seconds / 1e9:.2f}",
            f"{self.ours.peak_bytes / 1e6:,.0f} MB ({self.memory_percent:.0f}%)",
            f"{self.peer.seconds:.1f} s" if self.peer else "-",
            f"{self.peer.peak_bytes / 1e6:,.0f} MB" if self.peer else "-",
            f"{self.speedup:.0f}x" if self.speedup else "-",
        ]


def time_rows(cases: list[tuple[str, Path, int | None]], runs: int) -> list[Row]:
    """Time profileinsight on each case: a name, a trace, and its kernel count where known."""
    print("Timing profileinsight", file=sys.stderr)
    costs = measure.time_ours({trace: kernels for _, trace, kernels in cases}, runs)
    return [
        Row(name, trace, inputs.json_bytes(trace), cost)
        for (name, trace, _), cost in zip(cases, costs, strict=True)
    ]


def add_peer(row: Row) -> None:
    print(f"Timing HTA: {row.name}", file=sys.stderr)
    row.peer = measure.time_peer(row.trace)


def standard_traces(runs: int, with_peer: bool) -> tuple[list[Row], list[Target]]:
    trace, kernels = inputs.grown(COPIES), COPIES * KERNELS_PER_COPY
    rows = time_rows(
        [
            ("Training, 30 steps", trace, kernels),
            ("Training, 30 steps, gzipped", inputs.gzipped(trace), kernels),
            ("Real, with Python stacks", inputs.with_stacks(), KERNELS_WITH_STACKS),
            ("Training, 300 steps", inputs.grown(COPIES * GROWTH), kernels * GROWTH),
        ],
        runs,
    )
    plain, gzipped, stacks, large = rows
    cost = measure.time_without_rules(trace, runs)
    if with_peer:
        for row in (plain, gzipped, stacks):
            add_peer(row)
    bare = replace(plain, name="The same, without the rules", ours=cost)
    return [plain, bare, *rows[1:]], [
        Target("Faster than HTA, without the rules", bare.speedup, "x", 100, is_floor=True),
        Target("Faster than HTA, plain", plain.speedup, "x", 100, is_floor=True),
        Target("Faster than HTA, gzipped", gzipped.speedup, "x", 70, is_floor=True),
        Target("Memory as a share of the JSON, plain", plain.memory_percent, "%", 25),
        Target("Memory as a share of the JSON, gzipped", gzipped.memory_percent, "%", 25),
        Target("Time for ten times the file", large.ours.seconds / plain.ours.seconds, "x", 11),
    ]


def own_traces(traces: list[Path], runs: int, with_peer: bool) -> list[Row]:
    rows = time_rows([(str(trace), trace, None) for trace in dict.fromkeys(traces)], runs)
    for row in rows if with_peer else []:
        try:
            add_peer(row)
        except RunError as error:
            print(f"HTA could not analyse this trace. {error}", file=sys.stderr)
            row.name += " (HTA failed)"
    return rows


def print_report(rows: list[Row], targets: list[Target], with_peer: bool) -> None:
    if with_peer:
        print(
            f"- {measure.describe_peer()}: one run of load and the temporal, overlap, idle and"
            " kernel breakdowns, without start-up and imports."
        )
    header = ["Trace", "JSON", "Time", "GB/s", "Peak memory", "HTA time", "HTA memory", "Faster"]
    print_table(header, [row.cells() for row in rows])
    print_targets(targets)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/run", description=__doc__, allow_abbrev=False)
    parser.add_argument("traces", nargs="*", type=Path, metavar="TRACE", help="your own files")
    parser.add_argument("--runs", type=int, default=7, help="runs of profileinsight (default 7)")
    parser.add_argument("--skip-peer", action="store_true", help="do not run HTA or nsys-ai")
    parser.add_argument("--only", choices=("pytorch", "nsight"), help="of the standard profiles")
    options = parser.parse_args()
    if options.only and options.traces:
        parser.error("--only chooses among the standard profiles, and takes no TRACE")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    for trace in options.traces:
        if not trace.is_file():
            parser.error(f"{trace} is not a file")
    if not options.traces and not inputs.SHARED.is_dir():
        parser.error(
            f"the standard traces are made from {inputs.SHARED}, which is not there.\n"
            "Name PyTorch profiler traces of your own: bench/run TRACE..."
        )
    return options


def main() -> int:
    options = parse_options()
    with_peer = not options.skip_peer
    with_pytorch = options.only != "nsight"
    with_nsight = options.only != "pytorch" and not options.traces
    wanted = {"hta": with_pytorch, "nsys-ai": with_nsight}
    peers = [peer for peer, is_wanted in wanted.items() if is_wanted and with_peer]
    subprocess.run([inputs.ROOT / "bench/prepare", *peers], check=True)
    print(f"- Machine: {measure.describe_machine()}.")
    print(f"- {measure.describe_ours()}: the whole process,", end=" ")
    print(f"median of {options.runs} runs, warm page cache.")
    targets: list[Target] = []
    if options.traces:
        print_report(own_traces(options.traces, options.runs, with_peer), [], with_peer)
    elif with_pytorch:
        rows, targets = standard_traces(options.runs, with_peer)
        print_report(rows, targets, with_peer)
    if with_nsight:
        targets += nsight.report(options.runs, with_peer)
    return 1 if any(target.missed for target in targets) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunError, subprocess.CalledProcessError) as failure:
        sys.exit(str(failure))
