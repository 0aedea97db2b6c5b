"""A verdict as soon as PyTorch's profiler has a trace. It does not import PyTorch."""

from __future__ import annotations

import os
import platform
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from . import _analyze_api as api
from ._job import Options, c_options
from .errors import Error
from .report import Report, analyze

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Profiler(Protocol):
    def export_chrome_trace(self, path: str, /) -> object: ...


def _rank_and_count() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def _say(message: object) -> None:
    print(message, file=sys.stderr, flush=True)


class TraceHandler:
    """For `torch.profiler.profile(on_trace_ready=TraceHandler())`.

    Saves each trace in `folder`, analyses it with the options of `analyze()`, and gives the report
    to `on_report`, which by default prints it to standard error. With `html` the page is saved
    beside the trace. Every rank saves its trace, and only rank 0 analyses its own. A trace that
    cannot be saved or analysed is reported, and the job goes on.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = "profileinsight-traces",
        *,
        html: bool = False,
        on_report: Callable[[Report], object] = _say,
        **options: Unpack[Options],
    ) -> None:
        # What is wrong with the set-up shows now, and not an hour into the job.
        api.library()
        c_options(options)
        self.folder = Path(folder).expanduser().absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.traces: list[Path] = []
        self.report: Report | None = None
        """Of the last trace, if it was analysed."""
        self._html, self._on_report, self._options = html, on_report, options

    def __call__(self, profiler: _Profiler) -> None:
        rank, rank_count = _rank_and_count()
        name = f"rank{rank}-{platform.node()}-{os.getpid()}.{time.time_ns()}"
        trace = self.folder / f"{name}.pt.trace.json"
        self.report = None
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            profiler.export_chrome_trace(str(trace))
            self.traces.append(trace)
            if rank == 0:
                self.report = analyze(trace, **self._options)
            if self.report and self._html:
                self.report.save_html(self.folder / f"{name}.html")
        except (Error, OSError) as error:
            _say(f"profileinsight: {error}")
        if not self.report:
            return
        self._on_report(self.report)
        if rank_count > 1:
            _say(
                f"profileinsight: that was rank 0 alone. For all {rank_count} ranks, run\n"
                f"  profileinsight {shlex.quote(str(self.folder))}"
            )
