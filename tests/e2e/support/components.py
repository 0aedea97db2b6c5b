"""Runs tests/components/probe.c, and builds the kernel's files that components read."""

import os
import subprocess

from support.gpu_trees import write
from support.program import HANG_SECONDS, PROGRAM

PROBE = PROGRAM.resolve().with_name("component-probe")
MIB = 1 << 20


def _value(text):
    try:
        return float(text)
    except ValueError:
        return text


def probe(components, *actions, meanwhile=(), cwd=None, before=(), **environment):
    """Each component's value, or its refusal. `meanwhile` has a function for each "pause"."""
    with subprocess.Popen(
        [*before, PROBE, ",".join(components), *actions],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        bufsize=0,
    ) as process:
        for change in meanwhile:
            assert process.stdout.read(1) == b"?"
            change()
            process.stdin.write(b"!")
        output = process.communicate(timeout=HANG_SECONDS)[0].decode()
    assert process.returncode == 0
    return {name: _value(text) for name, text in (x.split("\t") for x in output.splitlines())}


def set_zone(root, zone, name, joules, range_joules=1000):
    files = {"name": name, "energy_uj": joules * 10**6, "max_energy_range_uj": range_joules * 10**6}
    write(root / f"sys/class/powercap/{zone}", files)


def set_traffic(root, cards=(), **interfaces):
    """Each interface has its bytes and packets received, and then sent."""
    lines = ["Inter-|   Receive  |  Transmit", " face |bytes    packets|bytes    packets"]
    for name, (got, packets_got, sent, packets_sent) in interfaces.items():
        lines.append(f"{name:>6}:{got} {packets_got} 1 2 3 4 5 6 {sent} {packets_sent} 1 2 3 4 5 6")
    write(root, {"proc/net/dev": "\n".join(lines)})
    write(root, {f"sys/class/net/{name}/device/vendor": "0x15b3" for name in cards})
