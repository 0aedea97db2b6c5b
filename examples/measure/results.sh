#!/bin/sh
# results.sh FOLDER: run long_job.c twice, and read what it wrote into FOLDER in every way.
# Needs build/bin on the PATH.
set -eu
mkdir "$1"
cd "$1"
export PROFILEINSIGHT_MODE=timeline PROFILEINSIGHT_COMPONENTS=cpu PROFILEINSIGHT_REPORT=off

profileinsight avail components --match cpu_clock
PROFILEINSIGHT_OUTPUT=before profileinsight time --json --output time.json \
    --history time.csv --interval 0.05 -- example-long-job 10 20
PROFILEINSIGHT_OUTPUT=after example-long-job 10 2

profileinsight tree before --html tree.html
profileinsight tree before --flat --component cpu
profileinsight diff before after --range step
profileinsight analyze before/*.trace.json
