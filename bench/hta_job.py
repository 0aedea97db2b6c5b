"""hta_job.py TRACE: load a trace with HolisticTraceAnalysis and compute four of its breakdowns.

Runs in the peer's own environment. The last line of output is the time that the work took, in
seconds, which leaves out Python's start-up and the imports.
"""

import sys
import time
from pathlib import Path

from hta.trace_analysis import TraceAnalysis  # type: ignore[import-not-found, unused-ignore]


def main() -> None:
    trace = Path(sys.argv[1]).absolute()
    start = time.perf_counter()
    # Several of HTA's calls assume rank 0, so the file is given that rank whatever it says.
    analysis = TraceAnalysis(trace_files={0: str(trace)}, trace_dir=str(trace.parent))
    tables = {
        "temporal": analysis.get_temporal_breakdown(visualize=False),
        "overlap": analysis.get_comm_comp_overlap(visualize=False),
        "idle": analysis.get_idle_time_breakdown(visualize=False)[0],
        "kernel": analysis.get_gpu_kernel_breakdown(visualize=False)[1],
    }
    seconds = time.perf_counter() - start
    for name, table in tables.items():
        if table.empty:
            sys.exit(f"the {name} breakdown is empty")
    print(seconds)


if __name__ == "__main__":
    main()
