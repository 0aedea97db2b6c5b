"""rocmi_probe.py MODULE: print as JSON all that rocmi, or its replacement, says of this machine."""

import contextlib
import ctypes
import importlib
import io
import json
import sys
from types import ModuleType

rocmi, cli = (importlib.import_module(sys.argv[1] + end) for end in ("", ".cli"))
kfd = rocmi.kfd
DEVICE = "path bus_id name unique_id unique_id_as_int device_id serial vram_used vram_total"


def plain(value):
    if isinstance(value, ctypes.Structure):
        fields = {
            name: [getattr(type(value), name).offset, plain(getattr(value, name))]
            for name, _ in value._fields_
            if not name.startswith("_")
        }
        return [type(value).__name__, ctypes.sizeof(value), list(fields.items())]
    return list(value) if isinstance(value, ctypes.Array) else value


def processes(found):
    return [each._asdict() | {"gpus": sorted(each.gpus)} for each in sorted(found)]


def public_names(owner):
    imported = "c_uint8 c_uint16 c_uint32 c_uint64 namedtuple PrettyTable PLAIN_COLUMNS"
    return [
        name
        for name in {*dir(owner), *getattr(owner, "__annotations__", ())}
        if name[0] != "_"
        and name not in imported.split()
        and not isinstance(getattr(owner, name, None), ModuleType)
    ]


def listing(*words):
    sys.argv[1:] = words
    with contextlib.redirect_stdout(io.StringIO()) as output:
        cli.main()
    return sorted(output.getvalue().splitlines())


pids = sorted(process.pid for process in rocmi.get_processes())
owners = rocmi, kfd, cli, rocmi.DeviceInfo, kfd.KFDNode
facts = {
    "constants": {name: getattr(rocmi, name) for name in dir(rocmi) if name[:4] in "RSMI AMD_"},
    "driver": rocmi.get_driver_version(),
    "card0": [rocmi.ctop("card0"), rocmi.get_device_info("card0").bus_id],
    "devices": [
        {name: getattr(device, name) for name in DEVICE.split()}
        | {
            "power": [device.current_power, device.power_limit],
            "metrics": plain(device.get_metrics()),
            "is_1_5": isinstance(device.get_metrics(), rocmi.Metrics_1_5),
            "clocks": [device.get_clock_info(), rocmi.read_clocks(f"{device.path}/pp_dpm_mclk")],
            "file": device.drm_file_info("vendor"),
            "processes": processes(device.get_processes()),
        }
        for device in rocmi.get_devices()
    ],
    "processes": processes(rocmi.get_processes()),
    "descriptors": [[kfd.read_process_name(pid), kfd.read_process_fdinfos(pid)] for pid in pids],
    "nodes": {
        key: [node.path, node.properties, node.gpu_id, node.unique_id, node.unique_id_as_int]
        for key, node in kfd.unique_to_kfd.items()
    },
    "listings": [
        listing("list-devices"),
        listing("list-devices", "--format", "COLUMN"),
        listing("list-processes"),
    ],
}
print(json.dumps({"names": [public_names(owner) for owner in owners], "facts": facts}))
