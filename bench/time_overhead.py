"""What `profileinsight time` adds to a command, beside GNU time. The runs are interleaved."""

import argparse
import os
import shutil
import statistics
import sys
import time
from pathlib import Path

from inputs import ROOT
from measure import describe_machine
from targets import Target, print_table, print_targets

PROGRAM = Path(os.environ.get("PROFILEINSIGHT_PROGRAM", ROOT / "build/bin/profileinsight"))
TARGET_MS = 2
# The second lasts long enough for samples, and for the processes that watch signals and GPUs.
COMMANDS = [["true"], ["sleep", "0.05"]]


def milliseconds(words: list[str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    pid = os.posix_spawnp(words[0], words, os.environ, file_actions=silence)
    status = os.waitpid(pid, 0)[1]
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{' '.join(words)} failed.")
    return 1e3 * elapsed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print(describe_machine(), flush=True)
    prefixes = [[], [str(PROGRAM), "time", "--"], [shutil.which("gtime") or "time", "-v"]]
    rows, targets = [], []
    for command in COMMANDS:
        rounds = [[milliseconds(prefix + command) for prefix in prefixes] for _ in range(runs)]
        alone, ours, gnu = map(statistics.median, zip(*rounds, strict=True))
        name = f"`{' '.join(command)}`"
        rows.append([name, *(f"{ms:.2f} ms" for ms in (alone, ours - alone, gnu - alone))])
        targets.append(Target(f"Added to {name}", ours - alone, " ms", TARGET_MS))
    print_table(["Command", "Alone", "`time` adds", "GNU time adds"], rows)
    print_targets(targets)
    return int(any(target.missed for target in targets))


if __name__ == "__main__":
    sys.exit(main())
