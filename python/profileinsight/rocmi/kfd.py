"""`rocmi.kfd`: the compute driver's processes and nodes."""

import logging
import re
from dataclasses import dataclass
from typing import NamedTuple

from . import _files as files

LOG = logging.getLogger(__name__)
_KFD = "/sys/class/kfd/kfd"
_USAGE_FILES = {"vram": "vram_{}", "sdma": "sdma_{}", "stats": "stats_{}/cu_occupancy"}

unique_to_kfd: dict[str, "KFDNode"]
"""By unique id. Partitions share theirs, which leads to the first."""


class ComputeProcess(NamedTuple):
    pid: int
    pasid: int | None
    name: str | None
    vram_usage: int | None  # Bytes. These three are summed over the GPUs.
    sdma_usage: int | None  # Microseconds.
    cu_occupancy: int | None  # A count of compute units.
    gpus: set[int]  # The gpu_id of each node on which it has a queue or memory.
    gpu_usage_info: dict[int, dict[str, int]]


def _process(pid: int) -> ComputeProcess:
    folder = files.rooted(f"{_KFD}/proc/{pid}")
    usage: dict[int, dict[str, int]] = {}
    for kind, pattern in _USAGE_FILES.items():
        for gpu_id in files.numbered(folder, f"{kind}_"):
            if (amount := files.number(folder, pattern.format(gpu_id))) is not None:
                usage.setdefault(gpu_id, {})[kind] = amount

    def total(kind: str) -> int | None:
        amounts = [each[kind] for each in usage.values() if kind in each]
        return sum(amounts) if amounts else None

    queues = files.numbered(f"{folder}/queues")
    queued = (files.number(folder, f"queues/{queue}/gpuid") for queue in queues)
    return ComputeProcess(
        pid,
        files.number(folder, "pasid"),
        read_process_name(pid),
        total("vram"),
        total("sdma"),
        total("stats"),
        {*filter(None, queued), *(gpu_id for gpu_id, each in usage.items() if each.get("vram"))},
        usage,
    )


def get_processes() -> list[ComputeProcess]:
    """By pid. One that ends meanwhile is left out."""
    folder = files.rooted(f"{_KFD}/proc")
    found = [_process(pid) for pid in files.numbered(folder)]
    still_there = set(files.numbered(folder))
    return [process for process in found if process.pid in still_there]


def read_process_name(pid: int) -> str | None:
    """None for a process that has ended, or that is outside this container."""
    return files.text(files.rooted(f"/proc/{pid}/comm"))


def read_process_fdinfos(pid: int) -> int | None:
    """KiB of device memory, with each client counted once. None if its descriptors are hidden."""
    folder = files.rooted(f"/proc/{pid}/fdinfo")
    descriptors = files.numbered(folder)
    clients: dict[object, int] = {}
    for descriptor in descriptors:
        lines = re.findall(r"^([\w-]+):\s*(.*)", files.text(folder, str(descriptor)) or "", re.M)
        info = dict(lines)
        if size := info.get("drm-resident-vram") or info.get("drm-memory-vram"):
            amount, _, unit = size.partition(" ")
            client = info.get("drm-pdev"), info.get("drm-client-id", descriptor)
            clients[client] = int(amount) << {"": 0, "MiB": 20}.get(unit, 10)
    return sum(clients.values()) // 1024 if descriptors else None


@dataclass(frozen=True)
class KFDNode:
    path: str

    @property
    def properties(self) -> dict[str, int | str]:
        pairs = re.findall(r"^(\S+) (.*)", files.text(self.path, "properties") or "", re.M)
        return {key: int(value) if value.isdecimal() else value for key, value in pairs}

    @property
    def gpu_id(self) -> int | None:
        return files.number(self.path, "gpu_id")

    @property
    def unique_id_as_int(self) -> int | None:
        value = self.properties.get("unique_id")
        return value if isinstance(value, int) else None

    @property
    def unique_id(self) -> str | None:
        value = self.unique_id_as_int
        return None if value is None else f"{value:016x}"


def __getattr__(name: str) -> dict[str, KFDNode]:
    # On demand, since repartitioning a GPU changes the nodes.
    if name != "unique_to_kfd":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    folder = files.rooted(f"{_KFD}/topology/nodes")
    nodes = [KFDNode(f"{folder}/{number}") for number in files.numbered(folder)]
    return {unique_id: node for node in reversed(nodes) if (unique_id := node.unique_id)}
