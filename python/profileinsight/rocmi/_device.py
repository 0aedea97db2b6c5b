"""rocmi's devices. Their readings come from the C library, which knows every chip's units."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from .. import gpu
from . import _files as files
from . import kfd
from ._metrics import table_class

AMD_GPU_ID = 0x1002
_PCI_LISTS = ("/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids")


@cache
def _amd_gpus(sysroot: str) -> dict[str, gpu.Device]:
    """By the name of their card."""
    return {
        os.path.basename(each.path): each
        for each in gpu.devices(sysroot)
        if each.vendor == "amd" and each.path and not each.parent
    }


def search_pci_ids(device_id: str) -> str | None:
    """The name of an AMD device, by its four hex digits."""
    for path in _PCI_LISTS:
        if listing := files.text(files.rooted(path)):
            ours = re.search(rf"^{AMD_GPU_ID:x} .*\n((?:[\t#].*\n?)*)", listing, re.M)
            line = ours and re.search(rf"^\t{re.escape(device_id)}  (.*)", ours[1], re.M)
            return line[1].strip() if line else None
    return None


def read_clocks(path: str) -> list[int]:
    """The MHz of each numbered line of a pp_dpm file, one of which may be the live reading."""
    return [int(mhz) for mhz in re.findall(r"^\s*\d+:\s*(\d+)", files.content(path), re.M)]


class _Card:
    path: str

    @property
    def bus_id(self) -> str:
        return Path(self.path).resolve().name

    def drm_file_info(self, file_name: str) -> str:
        """Any of the device's files, as text."""
        return files.content(self.path, file_name)

    def _device(self) -> gpu.Device | None:
        cards, own = _amd_gpus(files.rooted("/")), os.path.realpath(self.path)
        return next((cards[name] for name in cards if os.path.realpath(ctop(name)) == own), None)

    def _reading(self, group: str, metric: str, scale: int = 1) -> int | None:
        device = self._device()
        value = device.sample(group)[metric] if device else None
        return None if value is None else round(value * scale)


class PowerDescriptorMixin(_Card):
    @property
    def current_power(self) -> int | None:
        """Microwatts."""
        return self._reading("power", "power_watts", 10**6)

    @property
    def power_limit(self) -> int | None:
        """Microwatts."""
        return self._reading("power", "power_limit_watts", 10**6)


class MemoryDescriptorMixin(_Card):
    @property
    def vram_used(self) -> int | None:
        """Bytes."""
        return self._reading("memory", "memory_used_bytes")

    @property
    def vram_total(self) -> int | None:
        """Bytes."""
        return self._reading("memory", "memory_total_bytes")


class DeviceInfo(MemoryDescriptorMixin, PowerDescriptorMixin):
    """One card, by its folder: /sys/class/drm/card0/device."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"DeviceInfo({self.path!r})"

    @property
    def name(self) -> str:
        name = files.text(self.path, "product_name")
        name = name or search_pci_ids((self.device_id or "").removeprefix("0x"))
        device = None if name else self._device()
        return name or (device and device.name) or "UNKNOWN"

    @property
    def unique_id(self) -> str | None:
        return files.text(self.path, "unique_id") or None

    @property
    def unique_id_as_int(self) -> int | None:
        digits = self.unique_id
        return int(digits, 16) if digits else None

    @property
    def device_id(self) -> str | None:
        return files.text(self.path, "device")

    @property
    def serial(self) -> str | None:
        return files.text(self.path, "serial_number")

    def get_metrics(self) -> Any:
        """The raw table as a ctypes structure, in which a field of all ones is not available."""
        table = Path(self.path, "gpu_metrics").read_bytes()
        return table_class(table).from_buffer_copy(table)

    def get_clock_info(self) -> list[int]:
        return read_clocks(os.path.join(self.path, "pp_dpm_sclk"))

    def get_processes(self) -> list[kfd.ComputeProcess]:
        """Those with a queue or memory on it, or on any of its partitions."""
        device = self._device()
        uses = device.processes() if device else []
        pids = {use.pid for use in uses if use.queues is not None}
        return [process for process in kfd.get_processes() if process.pid in pids]


def ctop(card: str) -> str:
    """The folder of a card such as "card0"."""
    return files.rooted(f"/sys/class/drm/{card}/device")


def get_device_info(handle: str) -> DeviceInfo:
    return DeviceInfo(ctop(handle))


def get_devices() -> list[DeviceInfo]:
    """By PCI address."""
    _amd_gpus.cache_clear()
    return list(map(get_device_info, _amd_gpus(files.rooted("/"))))


def get_driver_version() -> str | None:
    """None with the kernel's own amdgpu."""
    return files.text(files.rooted("/sys/module/amdgpu/version"))
