"""Source code with the figures of its lines."""

import linecache
from collections.abc import Iterator
from dataclasses import dataclass

from .._text import printable
from ..measure import Metric, Results, Row

_LONGEST_GAP = 4  # Lines that did not run, and are still shown between two that did.
_SCALES = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "B": ((2**40, "TiB"), (2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
}


@dataclass(frozen=True)
class Listed:
    """One function."""

    path: str
    whole: Row
    lines: dict[int, Row]  # By number, rising.


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    scales = _SCALES.get(unit, ((1, unit),))
    size, unit = next((each for each in scales if abs(value) >= each[0]), scales[-1])
    number = value / size
    return f"{number:{',.0f' if abs(number) >= 99.95 else '.3g'}} {unit}".strip() if value else "0"


def value_of(row: Row, metric: str) -> float | None:
    return row[metric].value if metric in row.metrics else None


def _figures(row: Row, whole: float, others: list[Metric]) -> list[str]:
    wall = value_of(row, "wall") or 0
    return [
        f"{row.count:,}",
        _amount(wall, "s"),
        _amount(wall / row.count if row.count else None, "s"),
        f"{wall / whole:.1%}" if whole else "-",
        *(_amount(value_of(row, metric.name), metric.unit) for metric in others),
    ]


def _function(function: Listed, metrics: tuple[Metric, ...]) -> Iterator[str]:
    rows = function.lines
    others = [m for m in metrics[1:] if any(m.name in row.metrics for row in rows.values())]
    whole = value_of(function.whole, "wall") or 0
    table = [(["line", "hits", "wall", "per hit", "share", *(m.name for m in others)], "")]
    numbers = list(rows)
    for before, number in zip([numbers[0] - 1, *numbers], numbers, strict=False):
        is_near = number - before - 1 <= _LONGEST_GAP
        if not is_near:
            table.append((["…"], ""))
        for shown in range(before + 1 if is_near else number, number + 1):
            figures = _figures(rows[shown], whole, others) if shown in rows else []
            table.append(([str(shown), *figures], linecache.getline(function.path, shown)))
    widths = [
        max(len(cells[column]) for cells, _ in table if column < len(cells))
        for column in range(len(table[0][0]))
    ]
    calls = f"{function.whole.count:,} call{'' if function.whole.count == 1 else 's'}"
    yield f"{printable(function.whole.name)} · {calls} · {_amount(whole, 's')}"
    for cells, source in table:
        figures_text = "  ".join(map(str.rjust, cells + [""] * len(widths), widths))
        yield f"{figures_text}  {printable(source.rstrip().expandtabs())}".rstrip()


def listing(functions: list[Listed], flat: Results, top: int | None) -> str:
    ran = [function for function in functions if function.lines]
    ran.sort(key=lambda function: -(value_of(function.whole, "wall") or 0))
    parts = ["\n".join(_function(function, flat.metrics)) for function in ran[:top]]
    if rest := len(ran) - len(parts):
        parts.append(f"… and {rest:,} shorter function{'' if rest == 1 else 's'}.")
    if dropped := flat.losses["dropped_regions"]:
        parts.append(
            f"{dropped:,} hits are missing, and their time is in their callers' lines: raise "
            "PROFILEINSIGHT_MAX_DEPTH or PROFILEINSIGHT_MAX_MEMORY_MB."
        )
    return "\n\n".join(parts) or "No line was measured."
