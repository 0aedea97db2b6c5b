"""Time a region's begin and end, beside a bare pair of cycle-counter reads in the same run."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from inputs import ROOT
from measure import describe_machine
from targets import Target, print_table, print_targets

PROGRAM = Path(os.environ.get("PROFILEINSIGHT_PROGRAM", ROOT / "build/bin/profileinsight"))
OFF_TARGET_NS = 3
# What each case of regions.c is, and the most that it may cost in bare pairs.
CASES = {
    "one": ("One name", 2),
    "threads": ("One name in each of two threads", 2),
    "siblings": ("16 sibling names in turn", 3),
    "shuffled": ("16 sibling names in random order", 3),
    "buffer": ("16 sibling names copied into one buffer", 3),
    "handles": ("An overlapping region", None),
}


def build(folder: Path) -> Path:
    library = PROGRAM.resolve().parents[1] / "lib"
    program = folder / "regions"
    command = [os.environ.get("CC", "cc"), "-O2", f"-I{ROOT}/include", f"-I{ROOT}/src"]
    command += [f"{ROOT}/bench/regions.c", "-o", str(program), "-pthread", f"-L{library}"]
    subprocess.run([*command, f"-Wl,-rpath,{library}", "-lprofileinsight-measure"], check=True)
    return program


def batches(program: Path, **settings: str) -> dict[str, list[tuple[float, float]]]:
    """For each case, every batch's nanoseconds for a region pair and for a bare pair."""
    lines = subprocess.run([program], env=settings, stdout=subprocess.PIPE, text=True, check=True)
    found = defaultdict(list)
    for case, region_ns, bare_ns in map(str.split, lines.stdout.splitlines()):
        found[case].append((float(region_ns), float(bare_ns)))
    return found


def main() -> int:
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        on = batches(program, PROFILEINSIGHT_REPORT="off")
        off = batches(program, PROFILEINSIGHT_ENABLED="0")["one"]
    rows, targets = [], []
    for case, (title, limit) in CASES.items():
        ratio = median(region / bare for region, bare in on[case])
        times = [f"{median(column):.1f} ns" for column in zip(*on[case], strict=True)]
        rows.append([title, *times, f"{ratio:.2f}"])
        if limit:
            targets.append(Target(title, ratio, " bare pairs", limit))
    targets.append(Target("Switched off", median(ns for ns, _ in off), " ns", OFF_TARGET_NS))
    print_table(["Begin and end", "Region pair", "Bare pair", "Ratio"], rows)
    print_targets(targets)
    return any(target.missed for target in targets)


if __name__ == "__main__":
    sys.exit(main())
