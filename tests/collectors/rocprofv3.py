"""A stand-in for rocprofv3. It parses its options as ROCm 7.0's does, or as 6.2's under
$STAND_IN_OLD, writes the CSV set of a small job, and becomes the command."""

import argparse
import os
import socket
import sys
from pathlib import Path

from support import rocm

TRACES = {
    "hip-runtime-trace": "hip_api_trace",
    "kernel-trace": "kernel_trace",
    "memory-copy-trace": "memory_copy_trace",
    "marker-trace": "marker_api_trace",
}

parser = argparse.ArgumentParser(allow_abbrev=False)
for flag, table in TRACES.items():
    parser.add_argument(f"--{flag}", dest=table, nargs="?", const=True)
parser.add_argument("--output-format", nargs="+", choices=["csv"])
parser.add_argument("--output-directory")
parser.add_argument("--output-file")
if "STAND_IN_OLD" not in os.environ:
    parser.add_argument("--collection-period", nargs="+")

end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
options = parser.parse_args(sys.argv[1:end])
for period in getattr(options, "collection_period", None) or []:
    delay, duration, repeats = period.split(":")
    print(f"period {float(delay):g} {float(duration):g} {int(repeats)}", flush=True)

prefix = options.output_file.replace("%hostname%", socket.gethostname())
prefix = prefix.replace("%pid%", str(os.getpid()))
for name, rows in rocm.rocprofv3_csv(rocm.job()).items():
    if getattr(options, name, True):
        Path(options.output_directory, f"{prefix}_{name}.csv").write_bytes(rocm.table(rows))
os.environ["ROCP_TOOL_LIBRARIES"] = "librocprofiler-sdk-tool.so"
os.execvp(sys.argv[end + 1], sys.argv[end + 1 :])
