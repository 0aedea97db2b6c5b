"""<profileinsight/analyze.h> for ctypes."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t
from functools import cache

from ._library import Handle, load

TEXT, JSON = range(2)


@cache
def library() -> ctypes.CDLL:
    return load(
        "profileinsight",
        {
            "pi_version": [c_char_p],
            "pi_analyze": [Handle, POINTER(c_char_p), c_size_t, Handle, Handle],
            "pi_report_destroy": [None, Handle],
            "pi_report_write": [Handle, Handle, c_int, Handle],
        },
    )
