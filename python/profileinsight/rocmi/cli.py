"""`python -m profileinsight.rocmi.cli`: rocmi's two listings, for scripts that parse them."""

import argparse
from collections.abc import Sequence

from .._text import printable
from . import get_devices, get_processes

_DEVICE_HEADINGS = ("INDEX", "ID", "SERIAL", "NAME", "DRM_PATH", "BUS_ID", "PROCESSES")
_PROCESS_HEADINGS = ("PID", "PASID", "NAME", "VRAM", "SDMA_USAGE", "CU_OCCUPANCY", "GPUS")
_COLUMN_GAP = 8


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="`profileinsight gpu` tells much more.")
    actions = parser.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list-devices", help="each AMD GPU")
    listing.add_argument("--format", default="TABLE", choices=("TABLE", "COLUMN"))
    actions.add_parser("list-processes", help="each compute process").set_defaults(format="TABLE")
    return parser.parse_args()


def _print(rows: Sequence[Sequence[object]], is_boxed: bool) -> None:
    cells = [[printable(str(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    head, *body = ([*map(str.ljust, row, widths)] for row in cells)
    if not is_boxed:
        for row in (head, *body):
            print("".join(cell + " " * _COLUMN_GAP for cell in row))
        return
    rule = "+" + "".join("-" * (width + 2) + "+" for width in widths)
    first, *others = (f"| {' | '.join(row)} |" for row in (head, *body))
    print(rule, first, rule, *others, rule, sep="\n")


def main() -> None:
    arguments = parse_args()
    rows: list[Sequence[object]]
    if arguments.action == "list-processes":
        rows = [_PROCESS_HEADINGS, *((*each[:6], each.gpus or None) for each in get_processes())]
    else:
        rows = [_DEVICE_HEADINGS]
        for index, card in enumerate(get_devices()):
            users = [f"{each.name}({each.pid})" for each in card.get_processes()]
            rows.append(
                (index, card.unique_id, card.serial, card.name, card.path, card.bus_id, users)
            )
    _print(rows, arguments.format == "TABLE")


if __name__ == "__main__":
    main()
