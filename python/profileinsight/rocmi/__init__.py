"""The public names of rocmi 0.3: `from profileinsight import rocmi` replaces `import rocmi`.

docs/python.md lists where the two differ. New code is better served by `profileinsight.gpu`.
"""

import logging
from ctypes import c_uint8 as u8
from ctypes import c_uint16 as u16
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from typing import Any

from . import kfd
from ._device import (
    AMD_GPU_ID,
    DeviceInfo,
    MemoryDescriptorMixin,
    PowerDescriptorMixin,
    ctop,
    get_device_info,
    get_devices,
    get_driver_version,
    read_clocks,
    search_pci_ids,
)
from ._metrics import MetricsHeader, named_class, print_struct
from .kfd import get_processes

__all__ = [
    "AMD_GPU_ID", "LOG", "RSMI_MAX_NUM_CLKS", "RSMI_MAX_NUM_GFX_CLKS", "RSMI_MAX_NUM_JPEG_ENGS",
    "RSMI_MAX_NUM_VCNS", "RSMI_MAX_NUM_XGMI_LINKS", "RSMI_NUM_HBM_INSTANCES", "DeviceInfo",
    "MemoryDescriptorMixin", "MetricsHeader", "Metrics_1_3", "Metrics_1_5", "PowerDescriptorMixin",
    "ctop", "get_device_info", "get_devices", "get_driver_version", "get_processes", "kfd", "main",
    "print_struct", "read_clocks", "search_pci_ids", "u8", "u16", "u32", "u64",
]  # fmt: skip

LOG = logging.getLogger(__name__)

# The lengths of the tables' arrays.
RSMI_MAX_NUM_CLKS = RSMI_MAX_NUM_VCNS = RSMI_NUM_HBM_INSTANCES = 4
RSMI_MAX_NUM_GFX_CLKS = RSMI_MAX_NUM_XGMI_LINKS = 8
RSMI_MAX_NUM_JPEG_ENGS = 32

Metrics_1_3: Any
Metrics_1_5: Any


def __getattr__(name: str) -> Any:
    # On demand, since the C library has their layouts.
    if found := named_class(name):
        return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def main() -> None:
    """Print every GPU's raw table."""
    for device in get_devices():
        print_struct(device.get_metrics())
