"""The step time after a change, by replaying the job."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _analyze_api as api
from . import figures
from ._job import Job, Options, Paths, span
from ._library import Owned
from .report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Speedup = float | Literal["remove"]


class Prediction:
    """What `whatif()` found. It prints as the command does."""

    def __init__(self, text: str, document: str) -> None:
        self._text, self._document = text, document
        result = self.to_dict()
        self.step_ns: int = result["step_ns"]
        self.predicted_ns: int | None = result["predicted_ns"]
        self.saving = figures._saving(result["saving"])
        """Negative for a slowdown."""
        self.limit: str | None = result["limit"]
        """The main part of the critical path then."""
        self.withheld: str | None = result["withheld"]
        """Why there is no prediction."""
        self.warnings = figures._warnings(result)

    def to_dict(self) -> dict[str, Any]:
        """As `profileinsight whatif --json` gives it."""
        return dict(json.loads(self._document))

    def __repr__(self) -> str:
        notes = [f"Warning: {warning.message}" for warning in self.warnings]
        return "\n".join([self._text.rstrip("\n"), *notes])


def whatif(
    profile: Report | Paths,
    *,
    kernels: Mapping[str, Speedup] | None = None,
    classes: Mapping[str, Speedup] | None = None,
    operators: Mapping[str, Speedup] | None = None,
    ranges: Mapping[str, Speedup] | None = None,
    fix: str | figures.Finding | Iterable[str | figures.Finding] = (),
    host: Speedup | None = None,
    network: Speedup | None = None,
    on: str | None = None,
    repair: int | range | None = None,
    **options: Unpack[Options],
) -> Prediction:
    """Price changes together: `whatif(report, classes={"gemm": 2}, fix="input-pipeline")`.

    The changes are those of the command, and the options those of `analyze()`. A report's
    profiles are read again, with its own options unless others are given.
    """
    if isinstance(profile, Report):
        job = Job(profile._job.paths, profile._job.options | options)
    else:
        job = Job.of(profile, options)
    named = {"kernel": kernels, "class": classes, "operator": operators, "range": ranges}
    changes = [
        (kind, f"{name}={speedup}")
        for kind, speedups in named.items()
        for name, speedup in (speedups or {}).items()
    ]
    fixes = [fix] if isinstance(fix, str | figures.Finding) else fix
    changes += [("fix", each if isinstance(each, str) else each.id) for each in fixes]
    single = {"host": host, "network": network, "on": on}
    changes += [(kind, str(value)) for kind, value in single.items() if value is not None]
    if repair is not None:
        changes.append(("repair", span("repair", repair)))
    handle = Owned(api.library().pi_prediction_destroy)
    job.read("pi_whatif", api.parameters(changes), len(changes), into=handle)
    return Prediction(
        api.write("pi_prediction_write", handle, api.TEXT),
        api.write("pi_prediction_write", handle, api.JSON),
    )
