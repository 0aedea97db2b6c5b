"""Mark regions, count what they do, and read the results. The tree is printed at exit."""

import random

from profileinsight import measure


@measure.region
def load(size):
    measure.count("samples", size)
    return [random.random() for _ in range(size)]


for _ in range(5):
    with measure.region("batch"):
        samples = load(20_000)
        with measure.region("update", components="cpu"):
            samples.sort()

loading = measure.results()["batch", "load"]
print(f"{loading['samples'].sum / loading['wall'].sum:,.0f} samples a second")
