"""Why is my GPU job slow, where in my code, what do I change, and what will I gain?

report = profileinsight.analyze("trace.json.gz")
print(report)
"""

from importlib import import_module as _import_module
from typing import Any as _Any

from . import _analyze_api
from ._library import decode as _decode
from .comparison import Comparison, diff
from .errors import (
    ArgumentError,
    Error,
    FileError,
    FormatError,
    InstallationError,
    LimitError,
    MixedRunsError,
    NoMemoryError,
)
from .figures import Budget, Device, Finding, Place, ProfileWarning, Saving, Source, StepStats
from .prediction import Prediction, whatif
from .pytorch import TraceHandler
from .report import Report, analyze
from .table import Table

__all__ = [
    "ArgumentError",
    "Budget",
    "Comparison",
    "Device",
    "Error",
    "FileError",
    "Finding",
    "FormatError",
    "InstallationError",
    "LimitError",
    "MixedRunsError",
    "NoMemoryError",
    "Place",
    "Prediction",
    "ProfileWarning",
    "Report",
    "Saving",
    "Source",
    "StepStats",
    "Table",
    "TraceHandler",
    "analyze",
    "diff",
    "whatif",
]

__version__: str


def __getattr__(name: str) -> _Any:
    # On demand, so that a job loads only what it uses.
    if name in ("gpu", "measure", "profile", "rocmi"):
        return _import_module(f"{__name__}.{name}")
    if name == "__version__":
        return _decode(_analyze_api.library().pi_version())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
