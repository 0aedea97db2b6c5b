"""Why is my GPU job slow, where in my code, what do I change, and what will I gain?

report = profileinsight.analyze("trace.json.gz")
print(report)
"""

from . import _analyze_api
from ._library import decode as _decode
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
from .report import Report, analyze

__all__ = [
    "ArgumentError",
    "Error",
    "FileError",
    "FormatError",
    "InstallationError",
    "LimitError",
    "MixedRunsError",
    "NoMemoryError",
    "Report",
    "analyze",
]

__version__: str


def __getattr__(name: str) -> str:
    # On demand, so that a job which only measures itself loads none of the analysis.
    if name == "__version__":
        return _decode(_analyze_api.library().pi_version())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
