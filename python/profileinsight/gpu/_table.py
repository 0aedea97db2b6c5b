"""AMD's gpu_metrics table, in every version that the C library knows."""

from typing import Any, NamedTuple

from .._library import check
from . import _api as api


class Field(NamedTuple):
    name: str
    offset: int
    width: int
    elements: int
    partitions: int
    stride: int
    is_signed: bool


def fields_of(table: bytes) -> tuple[Field, ...]:
    found: list[Field] = []
    visit = api.FieldVisitor(lambda _, field: found.append(Field(*api.values(field).values())))
    check(api.library(), api.library().pi_gpu_decode(table, len(table), visit, None))
    return tuple(found)


def _read(table: bytes, field: Field, partition: int = 0) -> int | list[int | None] | None:
    start = field.offset + partition * field.stride
    elements = [
        None if set(raw) == {0xFF} else int.from_bytes(raw, "little", signed=field.is_signed)
        for at in range(start, start + field.elements * field.width, field.width)
        for raw in [table[at : at + field.width]]
    ]
    return elements if len(elements) > 1 else elements[0]


def decode(table: bytes) -> dict[str, Any]:
    """The content of a gpu_metrics or xcp_metrics file, as the `fields` of `gpu decode --json`."""
    fields = fields_of(table)
    decoded: dict[str, Any] = {each.name: _read(table, each) for each in fields if not each.stride}
    if repeated := [each for each in fields if each.stride]:
        decoded["xcp_stats"] = [
            {each.name: _read(table, each, partition) for each in repeated}
            for partition in range(repeated[0].partitions)
        ]
    return decoded
