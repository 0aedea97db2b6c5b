"""Builds results of the toolkit and of timemory from the durations of their calls."""

import statistics
import zlib
from dataclasses import dataclass, field

from support.program import parse_json, run

SECOND = 10**9
START = 1_700_000_000 * SECOND


@dataclass
class Region:
    name: str
    calls: list  # Seconds, or the component's unit.
    children: list = field(default_factory=list)
    kind: str = "nested"

    @property
    def own(self):
        return sum(self.calls) - sum(sum(c.calls) for c in self.children if c.kind == "nested")

    @property
    def deviation(self):
        return statistics.stdev(self.calls) if len(self.calls) > 1 else None


def walk(regions, path=()):
    for region in regions:
        yield (*path, region.name), region
        yield from walk(region.children, (*path, region.name))


def solver(scale=1.0, steps=4):
    """With four steps: 10 s, of which solve takes 6."""
    solves = [scale * seconds for seconds in (1.4, 1.6)] * (steps // 2)
    inner = [Region("halo", [0.5] * steps), Region("solve", solves)]
    step = Region("step", [seconds + 0.75 for seconds in solves], inner)
    return [Region("main", [sum(step.calls) + 1], [Region("setup", [0.25]), step])]


def toolkit(regions, metric="wall", unit="s", kind="amount", **facts):
    rows = []
    for path, region in walk(regions):
        calls = region.calls
        figures = calls and {
            "count": len(calls),
            "value": sum(calls),
            "sum": sum(calls),
            "mean": statistics.mean(calls),
            "min": min(calls),
            "max": max(calls),
            "deviation": region.deviation,
            "self": region.own,
        }
        row = {"name": region.name, "kind": region.kind, "depth": len(path) - 1}
        rows.append(row | {"count": len(calls), "metrics": {metric: figures} if calls else {}})
    alias = "wall_clock" if metric == "wall" else ""
    head = {"format": "regions", "version": 1, "host": "n1", "pid": 100, "parent_pid": 1}
    head |= {"rank": None, "rank_count": None, "process_count": 1, "complete": True}
    head |= {"start_unix_ns": START, "end_unix_ns": START + 10 * SECOND}
    head |= {"metrics": [{"name": metric, "unit": unit, "alias": alias, "kind": kind}]}
    return {"profileinsight": head | facts | {"rows": rows}}


def _hash(name):
    return 2**63 + zlib.crc32(name.encode())


def _measured(region, threads):
    calls = region.calls
    stats = {"sum": sum(calls), "count": len(calls), "min": min(calls), "max": max(calls)}
    entry = {"laps": len(calls) // threads, "value": 7, "repr_data": sum(calls)}
    return {"entry": entry, "stats": stats | {"stddev": region.deviation or 0.0}}


def _item(region, threads):
    node = {"hash": _hash(region.name), "prefix": region.name, "is_dummy": False}
    node["inclusive"] = _measured(region, threads)
    node["exclusive"] = {"entry": {"repr_data": region.own}, "stats": {"min": -1, "max": -1}}
    return {"node": node, "children": [_item(child, threads) for child in region.children]}


def timemory_tree(*ranks, component="wall_clock", unit="sec", key="mpi", threads=1):
    """Each rank's regions lie under timemory's placeholder."""
    nothing = {"entry": {"laps": 0, "repr_data": 0.0}}
    root = {"hash": 0, "prefix": "unknown-hash=0", "inclusive": nothing}
    lists = [[{"node": root, "children": [_item(r, threads) for r in own]}] for own in ranks]
    return {"timemory": {component: {"type": "wall", "unit_repr": unit, key: lists}}}


def timemory_flat(*ranks, component="wall_clock", unit="sec"):
    def entries(regions):
        for path, region in walk(regions):
            indent = "  " * (len(path) - 2) + "|_" if len(path) > 1 else ""
            yield _measured(region, 1) | {
                "hash": _hash(region.name),
                "rolling_hash": sum(map(_hash, path)) % 2**64,
                "prefix": f"|0>>> {indent}{region.name}",
                "depth": len(path) - 1,
            }

    lists = [{"rank": rank, "graph": list(entries(own))} for rank, own in enumerate(ranks)]
    return {"timemory": {component: {"unit_repr": unit, "ranks": lists}}}


def tree(*arguments, stdin=b""):
    return parse_json(run("tree", "--json", *arguments, stdin=stdin).stdout)


def by_name(document):
    return {row["name"]: row for row in document["rows"]}


def names(document):
    return [row["name"] for row in document["rows"]]


def warning_ids(document):
    return [warning["id"] for warning in document["warnings"]]
