"""The toolkit: measure regions of your own code, in one tree with those of its C and Fortran.

with profileinsight.measure.region("solve"):
    solve()

With no set-up it measures wall time and prints the call tree to standard error at exit.
"""

from ._components import Component, Meter, component, components, register_component, select
from ._control import configure, finish, pause, paused, resume, set_rank, settings, snapshot
from ._regions import Region, Span, count, region, start, step
from ._results import Metric, Results, Row, Statistics, results

__all__ = [
    "Component", "Meter", "Metric", "Region", "Results", "Row", "Span", "Statistics", "component",
    "components", "configure", "count", "finish", "pause", "paused", "region",
    "register_component", "results", "resume", "select", "set_rank", "settings", "snapshot",
    "start", "step",
]  # fmt: skip
