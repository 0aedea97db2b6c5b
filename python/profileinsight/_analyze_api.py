"""<profileinsight/analyze.h> for ctypes."""

import ctypes
from collections.abc import Iterable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64
from functools import cache

from ._library import Handle, encode, load, written

TEXT, JSON, HTML, CSV, MARKDOWN = range(5)
KEEP_PAGE = 2

Progress = ctypes.CFUNCTYPE(None, Handle, c_uint64, c_uint64)


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("max_memory", c_uint64),
        ("steps", c_char_p),
        ("range", c_char_p),
        ("rank", POINTER(c_int64)),
        ("device", POINTER(c_int64)),
        ("progress", Progress),
        ("progress_context", Handle),
        ("threads", c_size_t),
        ("step_time_ns", c_int64),
        ("gpu", c_char_p),
        ("peak_tflops", c_double),
        ("peak_gb_per_s", c_double),
        ("run", c_size_t),
        ("keep", c_uint64),
    )


class Parameter(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p))


def parameters(pairs: Iterable[tuple[str, str | None]]) -> ctypes.Array[Parameter]:
    encoded = [(encode(name), None if value is None else encode(value)) for name, value in pairs]
    return (Parameter * len(encoded))(*(Parameter(*pair) for pair in encoded))


@cache
def library() -> ctypes.CDLL:
    job = [POINTER(c_char_p), c_size_t, POINTER(Options)]
    listed = [POINTER(Parameter), c_size_t]
    output = [c_int, Handle]
    return load(
        "profileinsight",
        {
            "pi_version": [c_char_p],
            "pi_analyze": [Handle, *job, Handle],
            "pi_report_destroy": [None, Handle],
            "pi_report_write": [Handle, Handle, *output],
            "pi_report_write_table": [Handle, Handle, c_char_p, *listed, *output],
            "pi_diff": [Handle, Handle, Handle, Handle],
            "pi_comparison_destroy": [None, Handle],
            "pi_comparison_is_slower": [c_bool, Handle, c_double],
            "pi_comparison_write": [Handle, Handle, *output],
            "pi_whatif": [Handle, *job, *listed, Handle],
            "pi_prediction_destroy": [None, Handle],
            "pi_prediction_write": [Handle, Handle, *output],
        },
    )


def write(function: str, *arguments: object) -> str:
    """Call a function whose last parameter, which `arguments` leave out, is a stream."""
    return written(library(), lambda stream: getattr(library(), function)(*arguments, stream))
