"""The devices, and who uses them."""

import ctypes
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._library import check, decode, encode, listed
from ..errors import ArgumentError
from . import _api as api
from ._sample import Sample, take
from ._settings import Plan, Setting, Value

_MOST_LEVELS = 1024


@dataclass(frozen=True)
class ClockLevels:
    mhz: tuple[float, ...]  # Rising; empty if they are unknown.
    active: int | None  # The position of the one in use.


@dataclass(frozen=True)
class Process:
    """One process's use of one device."""

    gpu: str  # The device's id: a part's, where the driver tells which.
    pid: int
    name: str | None
    uid: int | None
    user: str | None
    slurm_job: int | None
    memory_bytes: int | None
    host_memory_bytes: int | None
    load_percent: float | None
    busy_seconds: float | None
    sdma_seconds: float | None
    evicted_seconds: float | None
    compute_units: int | None
    queues: int | None
    pasid: int | None


def _scan(session: api.Session) -> list[Process]:
    library = api.library()
    with session.lock:
        check(library, library.pi_gpus_scan_processes(session.handle))
        return [
            Process(**api.values(each, gpu=lambda gpu: decode(library.pi_gpu_info(gpu)[0].id)))
            for each in listed(library.pi_gpus_process, session.handle)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Device:
    """A whole GPU, or a part of one: an MI300 partition or a MIG instance."""

    id: str  # "0" for the first GPU by PCI address, and "0.1" for a part.
    index: int
    partition: int | None
    parent: "Device | None"
    vendor: str
    name: str | None
    bus_id: str | None
    pci_id: str | None
    unique_id: str | None
    serial: str | None
    architecture: str | None
    driver_version: str | None
    vbios_version: str | None
    path: str | None
    compute_partition: str | None
    memory_partition: str | None
    peers: tuple[str, ...] | None
    compute_units: int | None
    numa_node: int | None
    _session: api.Session = field(kw_only=True)
    _gpu: int = field(kw_only=True)

    def __repr__(self) -> str:
        return f"Device(id={self.id!r}, name={self.name!r}, bus_id={self.bus_id!r})"

    def sample(self, *groups: str) -> Sample:
        """Read it now: all, or only the groups among "load", "memory", "power", "cooling",
        "clocks", "throttling", "links" and "errors". Shares of time throttled cover the time since
        its previous sample."""
        with self._session.lock:
            return take(self._gpu, groups)

    def clock_levels(self, clock: str = "shader") -> ClockLevels:
        """The speeds that the "shader", "memory", "soc", "fabric" or "video" clock has."""
        library = api.library()
        clocks = list(map(decode, listed(library.pi_gpu_clock_name)))
        if clock not in clocks:
            raise ArgumentError(f"there is no clock {clock!r}", hint=f"give {', '.join(clocks)}")
        mhz, active = (ctypes.c_double * _MOST_LEVELS)(), ctypes.c_int(-1)
        with self._session.lock:
            count = library.pi_gpu_clock_levels(
                self._gpu, clocks.index(clock), mhz, len(mhz), ctypes.byref(active)
            )
        return ClockLevels(tuple(mhz[:count]), active.value if active.value >= 0 else None)

    def processes(self) -> list[Process]:
        """Those that use it, or one of its parts, now."""
        return [each for each in _scan(self._session) if f"{each.gpu}.".startswith(f"{self.id}.")]

    def settings(self) -> dict[str, Setting]:
        """What can be set, with its range and its value now."""
        return self.plan().settings

    def plan(
        self,
        *,
        power_limit: Value = None,
        performance_level: Value = None,
        clock: Value = None,
        memory_clock: Value = None,
        fan: Value = None,
        compute_partition: Value = None,
    ) -> Plan:
        """Check new settings, which are those of `gpu set`. Nothing changes until `apply()`."""
        wanted = {
            "power_limit": power_limit,
            "performance_level": performance_level,
            "clock": clock,
            "memory_clock": memory_clock,
            "fan": fan,
            "compute_partition": compute_partition,
        }
        return Plan(self._session, self._gpu, wanted)


class Devices:
    """A machine's GPUs by PCI address, each followed by its parts. Threads may share them."""

    def __init__(self, sysroot: str | os.PathLike[str] | None) -> None:
        library = api.library()
        self._session = api.Session(sysroot)
        self._by_pointer: dict[int, Device] = {}
        for gpu in listed(library.pi_gpus_get, self._session.handle):
            info = api.values(
                library.pi_gpu_info(gpu),
                parent=self._by_pointer.get,
                peers=lambda text: tuple(text.split()),
            )
            self._by_pointer[gpu] = Device(**info, _session=self._session, _gpu=gpu)
        self.warnings = tuple(map(decode, listed(library.pi_gpus_warning, self._session.handle)))
        """Why devices may be missing, such as a driver that does not answer."""

    def __iter__(self) -> Iterator[Device]:
        return iter(self._by_pointer.values())

    def __len__(self) -> int:
        return len(self._by_pointer)

    def __getitem__(self, name: int | str) -> Device:
        """By id, not position, so that 1 is GPU 1; or by bus id, unique id or "card1"."""
        gpu = api.library().pi_gpus_find(self._session.handle, encode(str(name)))
        if not gpu:
            ids = ", ".join(device.id for device in self) or "none"
            raise KeyError(
                "; ".join([f"there is no GPU {name}; the ids are: {ids}", *self.warnings])
            )
        return self._by_pointer[gpu]

    def __repr__(self) -> str:
        return repr(list(self))

    def processes(self) -> list[Process]:
        """Who uses the devices now, by device and then pid."""
        return _scan(self._session)


def devices(sysroot: str | os.PathLike[str] | None = None) -> Devices:
    """Find the GPUs; having none is no error. Keep the result, since sampling it again is cheap.

    `sysroot`, or else $PROFILEINSIGHT_SYSROOT, is a folder that holds a captured sys/ and proc/.
    """
    return Devices(api.default_sysroot() if sysroot is None else sysroot)
