"""<profileinsight/gpu.h> for ctypes."""

import ctypes
import os
import threading
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint
from functools import cache
from typing import Any

from .._library import Handle, Owned, check, decode, encode_path, known, load, members

GROUPS = ("load", "memory", "power", "cooling", "clocks", "throttling", "links", "errors")


class Options(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("sysroot", c_char_p))


class Info(ctypes.Structure):
    _fields_ = (
        ("id", c_char_p),
        *members(c_int, "index partition"),
        ("parent", Handle),
        *members(c_char_p, "vendor name bus_id pci_id unique_id serial architecture"),
        *members(c_char_p, "driver_version vbios_version path"),
        *members(c_char_p, "compute_partition memory_partition peers"),
        *members(c_int, "compute_units numa_node"),
    )


class MetricInfo(ctypes.Structure):
    _fields_ = (
        *members(c_char_p, "name label unit description"),
        ("group", c_int),
        ("is_counter", c_bool),
    )


class Field(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        *members(c_size_t, "offset width count partitions stride"),
        ("is_signed", c_bool),
    )


class Link(ctypes.Structure):
    _fields_ = (*members(c_int, "port is_up"), *members(c_double, "sent_bytes received_bytes"))


class Process(ctypes.Structure):
    _fields_ = (
        ("gpu", Handle),
        ("pid", c_int64),
        ("name", c_char_p),
        ("uid", c_int64),
        ("user", c_char_p),
        ("slurm_job", c_int64),
        *members(c_double, "memory_bytes host_memory_bytes load_percent"),
        *members(c_double, "busy_seconds sdma_seconds evicted_seconds compute_units queues"),
        ("pasid", c_int64),
    )


class Change(ctypes.Structure):
    _fields_ = (
        ("setting", c_int),
        ("unit", c_char_p),
        *members(c_double, "least most"),
        *members(c_char_p, "choices default_value old_value new_value"),
        ("is_read_back", c_bool),
    )


FieldVisitor = ctypes.CFUNCTYPE(None, Handle, POINTER(Field))


@cache
def library() -> ctypes.CDLL:
    return load(
        "profileinsight-gpu",
        {
            "pi_gpus_open": [Handle, POINTER(Options), Handle],
            "pi_gpus_close": [None, Handle],
            "pi_gpus_get": [Handle, Handle, c_size_t],
            "pi_gpus_find": [Handle, Handle, c_char_p],
            "pi_gpus_warning": [c_char_p, Handle, c_size_t],
            "pi_gpu_info": [POINTER(Info), Handle],
            "pi_gpu_metric_info": [POINTER(MetricInfo), c_int],
            "pi_gpu_state_name": [c_char_p, c_int],
            "pi_gpu_sample": [c_int, Handle, c_uint, POINTER(c_double), c_size_t],
            "pi_gpu_throttle_reasons": [c_char_p, Handle],
            "pi_gpu_decode": [Handle, c_char_p, c_size_t, FieldVisitor, Handle],
            "pi_gpu_link": [POINTER(Link), Handle, c_size_t],
            "pi_gpu_clock_name": [c_char_p, c_int],
            "pi_gpu_clock_levels": [c_size_t, Handle, c_int, POINTER(c_double), c_size_t, Handle],
            "pi_gpus_scan_processes": [Handle, Handle],
            "pi_gpus_process": [POINTER(Process), Handle, c_size_t],
            "pi_gpu_setting_name": [c_char_p, c_int],
            "pi_gpu_plan_create": [Handle, Handle, POINTER(c_char_p), c_size_t, Handle],
            "pi_gpu_plan_destroy": [None, Handle],
            "pi_gpu_plan_change": [POINTER(Change), Handle, c_int],
            "pi_gpu_plan_apply": [Handle, Handle],
            "pi_gpu_plan_undo": [Handle, Handle],
        },
    )


def default_sysroot() -> str | None:
    return os.environ.get("PROFILEINSIGHT_SYSROOT") or None


class Session:
    """A `struct pi_gpus`. Hold `lock` to use it, or any of its devices."""

    def __init__(self, sysroot: str | os.PathLike[str] | None) -> None:
        self.lock = threading.RLock()
        self.handle = Owned(library().pi_gpus_close)
        options = Options(ctypes.sizeof(Options), None if sysroot is None else encode_path(sysroot))
        check(library(), library().pi_gpus_open(options, ctypes.byref(self.handle)))


def number(value: float) -> float | None:
    """Whole where it can be, as bytes and counts are."""
    return int(value) if value.is_integer() else known(value)


def values(pointer: Any, **converters: Callable[[Any], object]) -> dict[str, Any]:
    """A struct's members, with None for each of C's ways to say that one is not available.

    The converters are for those that are.
    """

    def convert(value: object) -> object:
        if isinstance(value, bytes):
            return decode(value)
        if isinstance(value, float):
            return number(value)
        return None if value == -1 else value

    struct = pointer.contents
    found = {name: convert(getattr(struct, name)) for name, _ in struct._fields_}
    for name, converter in converters.items():
        found[name] = None if found[name] is None else converter(found[name])
    return found
