"""gpu_metrics as ctypes structures, which are made from the C library's layouts."""

import ctypes
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..gpu._table import Field, fields_of

# rocmi's names for fields of MI300's tables.
_RENAMED = {
    "curr_socket_power": "current_socket_power",
    "current_gfxclk": "current_gfxclks",
    "current_socclk": "current_socclks",
    "current_vclk0": "current_vclk0s",
    "current_dclk0": "current_dclk0s",
}
_HEADER_FIELDS = 3


class MetricsHeader(ctypes.Structure):
    _fields_ = (
        ("structure_size", ctypes.c_uint16),
        ("format_revision", ctypes.c_uint8),
        ("content_revision", ctypes.c_uint8),
    )


def _member(field: Field) -> tuple[int, str, Any]:
    element = getattr(ctypes, f"c_{'' if field.is_signed else 'u'}int{8 * field.width}")
    return field.offset, field.name, element * field.elements if field.elements > 1 else element


def _structure(name: str, members: Iterable[tuple[int, str, Any]], start: int, end: int) -> Any:
    """Packed, with each gap named, since the entries of a self-describing table are not aligned."""
    fields: list[tuple[str, Any]] = []
    gaps = 0
    for offset, member, kind in [*sorted(members), (end, "", None)]:
        if offset > start:
            size = offset - start
            padding = ctypes.c_uint16 if size == 2 else ctypes.c_uint8 * size
            fields.append((f"_padding{gaps or ''}", padding))
            gaps += 1
        if kind:
            fields.append((member, kind))
            start = offset + ctypes.sizeof(kind)
    body = {"_pack_": 1, "_layout_": "ms", "_fields_": fields, "__module__": __package__}
    return type(name, (ctypes.Structure,), body)


@cache
def _table_class(header: bytes, fields: tuple[Field, ...]) -> Any:
    version = MetricsHeader.from_buffer_copy(header)
    is_socket = any(field.name == "curr_socket_power" for field in fields)
    members = [(0, "metrics_header", MetricsHeader)] + [
        _member(field._replace(name=_RENAMED.get(field.name, field.name)) if is_socket else field)
        for field in fields[_HEADER_FIELDS:]
        if not field.stride
    ]
    if repeated := [field for field in fields if field.stride]:
        first = repeated[0]
        one = _structure(
            "XcpStats", map(_member, repeated), first.offset, first.offset + first.stride
        )
        members.append((first.offset, "xcp_stats", one * first.partitions))
    name = f"Metrics_{version.format_revision}_{version.content_revision}"
    return _structure(name, members, 0, version.structure_size)


def table_class(table: bytes) -> Any:
    return _table_class(table[: ctypes.sizeof(MetricsHeader)], fields_of(table))


def named_class(name: str) -> Any:
    """One of the two that rocmi names, or None."""
    header = {"Metrics_1_3": (120, 1, 3), "Metrics_1_5": (360, 1, 5)}.get(name)
    return header and table_class(bytes(MetricsHeader(*header)).ljust(header[0], b"\0"))


def _shown(value: object) -> object:
    if isinstance(value, ctypes.Structure):
        return {name: _shown(getattr(value, name)) for name, *_ in value._fields_ if name[0] != "_"}
    return list(map(_shown, value)) if isinstance(value, ctypes.Array) else value


def print_struct(s: ctypes.Structure) -> None:
    """A `field=value` line for each field."""
    for name, *_ in s._fields_:
        if not name.startswith("_"):
            print(f"{name}={_shown(getattr(s, name))}")
