"""Tables, with or without pandas."""

import importlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Row = dict[str, Any]


class Table:
    """Rows as dictionaries. `str()` of it is the table as its command prints it."""

    def __init__(self, document: Mapping[str, Any], text: Callable[[], str] | None = None) -> None:
        self.columns: dict[str, str] = document["columns"]
        """Each one's type: "text", "integer" or "real"."""
        self.rows: list[Row] = document["rows"]
        self.attrs = {key: document[key] for key in document.keys() - {"columns", "rows", "schema"}}
        """The rest of its command's JSON, such as `why_empty`."""
        self._text = text

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, column: str) -> list[Any]:
        if column not in self.columns:
            raise KeyError(f"there is no column {column!r}; `rows` is the list of rows")
        return [row[column] for row in self.rows]

    def __repr__(self) -> str:
        return self._text().rstrip("\n") if self._text else "\n".join(map(repr, self.rows))

    def to_pandas(self) -> Any:
        """A DataFrame. Whole numbers stay whole even where some are unknown."""
        pandas = importlib.import_module("pandas")

        def series(name: str, kind: str) -> Any:
            values = self[name]
            whole = "Int64" if None in values else "int64"
            return pandas.Series(values, dtype={"integer": whole, "real": "float64"}.get(kind))

        frame = pandas.DataFrame({name: series(name, kind) for name, kind in self.columns.items()})
        frame.attrs.update(self.attrs)
        return frame


def frame_or_table(table: Table) -> Any:
    try:
        frame = table.to_pandas()
    except ImportError:
        return table
    if why_empty := table.attrs.get("why_empty"):
        warnings.warn(why_empty, stacklevel=3)
    return frame
