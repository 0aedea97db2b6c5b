"""Lays JSON text out as Kineto does, or as the tools that rewrite its files do."""

import json

from .dialect import Dialect, Layout
from .kineto import Event

# Kineto starts a line at each of these keys of a span.
_LINE_STARTS = ("ts", "args")


def separator(layout: Layout) -> str:
    return "," if layout == "one-line" else ",\n"


def format_event(event: Event, layout: Layout) -> str:
    if layout == "one-line":
        return json.dumps(event, separators=(",", ":"))
    if layout == "indented":
        return "    " + json.dumps(event, indent=2).replace("\n", "\n    ")

    text = ""
    for key, value in event.items():
        if text:
            text += ",\n    " if key in _LINE_STARTS and event["ph"] == "X" else ", "
        text += f'"{key}": {_kineto_value(value)}'
    return f"  {{\n    {text}\n  }}"


def opening(header: Event, dialect: Dialect) -> str:
    newline = "" if dialect.layout == "one-line" else "\n"
    if dialect.era == "A-array":
        return f"[{newline}"
    keys = _top_level_keys({**header, "traceEvents": []}, dialect.layout)
    return f"{{{newline}{keys.removesuffix(']')}{newline}"


def closing(trailer: Event, dialect: Dialect) -> str:
    newline = "" if dialect.layout == "one-line" else "\n"
    if dialect.era == "A-array":
        return f"{newline}]"
    keys = _top_level_keys(trailer, dialect.layout)
    return f"{newline}]{separator(dialect.layout)}{keys}{newline}}}"


def _kineto_value(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, dict):
        return f"{{\n      {json.dumps(value)[1:-1]}\n    }}"
    return json.dumps(value)


def _top_level_keys(keys: Event, layout: Layout) -> str:
    if layout == "one-line":
        return json.dumps(keys, separators=(",", ":"))[1:-1]
    return json.dumps(keys, indent=2)[2:-2]
