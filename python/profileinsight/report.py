"""The verdict on a job, and the tables behind it."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal

from . import _analyze_api as api
from . import figures
from ._job import Job, Options, Paths
from ._library import Owned, encode
from ._page import Paged
from .table import Table, frame_or_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Report(Paged):
    """What `analyze()` found. It prints as the one-screen report, and is a page in Jupyter.

    The methods that are named after a table's command take its options, and return a pandas
    DataFrame or, without pandas, a `Table`.
    """

    def __init__(self, job: Job) -> None:
        self._handle = Owned(api.library().pi_report_destroy)
        job.read("pi_analyze", into=self._handle, keep=api.KEEP_PAGE)
        self._job = job.anchored()
        document = self.to_dict()
        self.bound: str = document["verdict"]["bound"]
        """"input", "host", "transfer", "communication", "device" or "unknown"."""
        self.summary: str = document["verdict"]["summary"]
        self.findings = figures._findings(document)
        """Most worth fixing first."""
        self.devices = figures._devices(document)
        self.step_stats = figures._step_stats(document)
        self.warnings = figures._warnings(document)

    def _write(self, form: int) -> str:
        return api.write("pi_report_write", self._handle, form)

    def to_dict(self) -> dict[str, Any]:
        """The whole result, as `profileinsight analyze --json` gives it."""
        return dict(json.loads(self._write(api.JSON)))

    def table(self, name: str, **options: str | bool | None) -> Table:
        """The table of that command, whether or not pandas is there."""
        given = api.parameters(
            (option.rstrip("_").replace("_", "-"), None if value is True else value)
            for option, value in options.items()
            if value is not None and value is not False
        )

        def write(form: int) -> str:
            arguments = self._handle, encode(name), given, len(given), form
            return api.write("pi_report_write_table", *arguments)

        return Table(json.loads(write(api.JSON)), lambda: write(api.TEXT))

    def kernels(
        self,
        by: Literal["kernel", "class", "operator", "shape", "module", "source"] = "kernel",
        **options: str | None,
    ) -> Any:
        """GPU time. Options: `sort`, and text that the `kernel`, `class_`, `operator`, `shape`,
        `module` or `source` must contain."""
        return frame_or_table(self.table("kernels", by=by, **options))

    def steps(self, **options: str | None) -> Any:
        """Each step's length and budget on each device. Options: `sort`, `class_`, `status`."""
        return frame_or_table(self.table("steps", **options))

    def ranks(self, *, sort: str | None = None) -> Any:
        """Each rank against its peers, outliers first."""
        return frame_or_table(self.table("ranks", sort=sort))

    def collectives(self) -> Any:
        """Waiting, transfer and bandwidth by group, operation and size."""
        return frame_or_table(self.table("ranks", collectives=True))

    def memory(self, *, host: bool = False) -> Any:
        """What holds the peak of allocated memory. `attrs["devices"]` has the peaks."""
        return frame_or_table(self.table("memory", host=host))

    def roofline(self, *, sort: str | None = None, operator: str | None = None) -> Any:
        """Each operator's FLOPs and bytes against the GPU's peaks."""
        return frame_or_table(self.table("roofline", sort=sort, operator=operator))

    def counters(self, *, sort: str | None = None, kernel: str | None = None) -> Any:
        """Each kernel's limit, by its hardware counters."""
        return frame_or_table(self.table("counters", sort=sort, kernel=kernel))


def analyze(path: Paths, **options: Unpack[Options]) -> Report:
    """Analyse one job, from a profile, a folder of them, or a list of either.

    The options are those of the command: `steps`, `range`, `run`, `rank`, `device`, `step_time`
    (seconds), `gpu`, `peak_tflops`, `peak_bandwidth`, `threads` and `max_memory` (bytes); and
    `progress(done, total)`. Other threads run meanwhile.
    """
    return Report(Job.of(path, options))
