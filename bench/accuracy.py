"""How often a planted cause comes first, and how near its predicted step is, as a Markdown table.

The jobs are simulated, so this checks detection, ranking and the replay, and not what a fix
achieves on a real GPU. Exits with status 1 if a target is missed.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import median

from simulator import trial
from simulator.planting import CAUSES, population
from simulator.trial import Trial

ROOT = Path(__file__).resolve().parent.parent
HEADER = ["Cause", "Jobs", "First", "Median error", "Worst error", "Inside the range"]


def cells(name: str, trials: list[Trial]) -> list[str]:
    """An error is that of the predicted step, as a share of the really fixed job's."""
    priced = [(t.saving, t.real_saving) for t in trials if t.saving and t.real_saving is not None]
    errors = [abs((1 - saving["expected"]) / (1 - real) - 1) for saving, real in priced]
    inside = sum(saving["low"] <= real <= saving["high"] for saving, real in priced)
    figures = [f"{median(errors):.1%}", f"{max(errors):.1%}"] if errors else ["-", "-"]
    first = sum(t.is_first for t in trials)
    return [name, str(len(trials)), str(first), *figures, f"{inside} of {len(priced)}"]


def print_table(faulty: list[Trial]) -> None:
    rows = [HEADER, ["---"] + ["---:"] * (len(HEADER) - 1)]
    for cause in CAUSES:
        if own := [t for t in faulty if t.planted.cause == cause]:
            rows.append(cells(f"`{cause}`", own))
    for row in [*rows, cells("All", faulty)]:
        print(f"| {' | '.join(row)} |")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/accuracy", description=__doc__)
    parser.add_argument("--jobs", type=int, default=trial.FAULTY_JOBS, metavar="N")
    parser.add_argument("--healthy", type=int, default=trial.HEALTHY_JOBS, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the first job")
    options = parser.parse_args()
    if options.jobs < 1 or options.healthy < 0:
        parser.error("--jobs must be positive, and --healthy not negative")
    return options


def main() -> int:
    options = parse_options()
    program = Path(os.environ.get("PROFILEINSIGHT_PROGRAM") or ROOT / "build/bin/profileinsight")
    if not program.is_file():
        sys.exit(f"{program} is not there: run scripts/build, or set PROFILEINSIGHT_PROGRAM")
    jobs = population(options.jobs, options.healthy, options.seed)
    trials = trial.run_trials(program, jobs, with_fix=True)
    faulty, healthy = trials[: options.jobs], trials[options.jobs :]
    misses = [t for t in faulty if not t.is_first]
    alarms = [t for t in healthy if t.is_false_alarm]
    share = 1 - len(misses) / len(faulty)

    print_table(faulty)
    print(f"\nThe planted cause comes first in {share:.1%} (target {trial.LEAST_SHARE_FIRST:.0%}).")
    worth = f"{trial.FALSE_ALARM_SAVING:.0%}"
    print(f"{len(alarms)} of {len(healthy)} healthy jobs get a finding worth {worth} (target 0).")
    if misses or alarms:
        print("", *(f"- {t}" for t in misses + alarms), sep="\n")
    return int(share < trial.LEAST_SHARE_FIRST or bool(alarms))


if __name__ == "__main__":
    sys.exit(main())
