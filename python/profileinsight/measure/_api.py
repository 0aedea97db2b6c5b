"""<profileinsight/measure.h> for ctypes, and the toolkit's end in a Python process."""

import atexit
import ctypes
import multiprocessing.util
import sys
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64

from .._library import Handle, declare, load, members

COMPONENT_KINDS = ("amount", "level", "peak", "ratio")
REGION_KINDS = ("nested", "overlapping", "step")
FLAT, BY_THREAD = 1, 2
TEXT, JSON, PACKED = range(3)

Reader = ctypes.CFUNCTYPE(c_double, Handle)


class Setting(ctypes.Structure):
    _fields_ = members(c_char_p, "name values default_value description")


class Component(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        *members(c_char_p, "name unit description alias"),
        ("kind", c_int),
        ("data", Handle),
        ("read", Reader),
        *members(Handle, "start stop collect why_unavailable open close"),
    )


class Statistics(ctypes.Structure):
    _fields_ = (("count", c_uint64), *members(c_double, "value sum mean min max deviation self"))


class Metric(ctypes.Structure):
    _fields_ = (
        *members(c_char_p, "name unit description alias"),
        ("kind", c_int),
        ("is_counter", c_bool),
    )


class Row(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        *members(c_int, "kind depth"),
        ("parent", c_int64),
        ("thread", c_int),
        *members(c_uint64, "thread_count count open_count"),
    )


class Losses(ctypes.Structure):
    _fields_ = members(c_uint64, "dropped_regions dropped_calls dropped_values unbalanced")


library = load(
    "profileinsight-measure",
    {
        "pi_counter_describe": [None, c_char_p, c_char_p, c_char_p],
        "pi_measure_pause": [None],
        "pi_measure_resume": [None],
        "pi_measure_snapshot": [Handle],
        "pi_measure_finish": [None],
        "pi_measure_set_rank": [None, c_int, c_int],
        "pi_measure_warn": [None, c_char_p],
        "pi_setting_at": [POINTER(Setting), c_size_t],
        "pi_setting_get": [c_char_p, c_char_p],
        "pi_setting_set": [Handle, c_char_p, c_char_p],
        "pi_component_register": [Handle, POINTER(Component)],
        "pi_component_at": [POINTER(Component), c_size_t],
        "pi_component_find": [POINTER(Component), c_char_p],
        "pi_component_why_unavailable": [c_char_p, POINTER(Component)],
        "pi_components_select": [Handle, c_char_p],
        "pi_meter_open": [Handle, c_char_p, Handle],
        "pi_meter_close": [None, Handle],
        "pi_meter_statistics": [POINTER(Statistics), Handle],
        "pi_results_take": [Handle, c_uint, Handle],
        "pi_results_destroy": [None, Handle],
        "pi_results_metric": [POINTER(Metric), Handle, c_size_t],
        "pi_results_row": [POINTER(Row), Handle, c_size_t],
        "pi_results_statistics": [POINTER(Statistics), Handle, c_size_t, c_size_t],
        "pi_results_losses": [POINTER(Losses), Handle],
        "pi_results_format": [Handle, Handle, c_int, Handle, Handle],
        "pi_results_merge": [Handle, Handle, c_char_p, c_size_t],
        "pi_measure_report": [None, Handle],
    },
    is_shared=True,
)

# These keep the interpreter's lock: the wait to get it back would be measured as the region's.
marks = declare(
    ctypes.PyDLL(library._name, handle=library._handle),
    {
        "pi_region_begin": [None, c_char_p],
        "pi_region_begin_with": [None, c_char_p, c_char_p],
        "pi_region_end": [None, c_char_p],
        "pi_region_start_with": [c_uint64, c_char_p, c_char_p],
        "pi_region_stop": [None, c_uint64],
        "pi_step_mark": [None],
        "pi_counter_add": [None, c_char_p, c_double],
        "pi_meter_start": [None, Handle],
        "pi_meter_stop": [c_double, Handle],
    },
)

# The toolkit reads them for as long as it runs.
python_components: list[Component] = []


@atexit.register
def _finish_if_exit_is_too_late() -> None:
    """Components in Python cannot run once it has shut down, and Ctrl-C ends it by a signal."""
    if python_components or isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        library.pi_measure_finish()


def _finish_with_worker(_: object = None) -> None:
    """A worker of multiprocessing, such as a DataLoader's, ends by _exit()."""
    multiprocessing.util.Finalize(None, library.pi_measure_finish, exitpriority=-1000)


multiprocessing.util.register_after_fork(library, _finish_with_worker)
if multiprocessing.parent_process():
    _finish_with_worker()
