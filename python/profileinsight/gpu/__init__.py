"""AMD and NVIDIA GPUs, with nothing but their drivers. What is not available is None.

for device in profileinsight.gpu.devices():
    print(device.name, device.sample().power_watts)
"""

from ._device import ClockLevels, Device, Devices, Process, devices
from ._sample import Link, Metric, Sample, metrics
from ._settings import Plan, Setting
from ._table import decode

__all__ = [
    "ClockLevels",
    "Device",
    "Devices",
    "Link",
    "Metric",
    "Plan",
    "Process",
    "Sample",
    "Setting",
    "decode",
    "devices",
    "metrics",
]
