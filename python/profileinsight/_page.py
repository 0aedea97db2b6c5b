"""What results with an HTML page share."""

import html
import os
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from . import _analyze_api as api

_FRAME_STYLE = "width: 100%; height: 720px; border: 1px solid #8884; resize: vertical"


class Paged(ABC):
    @abstractmethod
    def _write(self, form: int) -> str: ...

    def __repr__(self) -> str:
        return self._write(api.TEXT).rstrip("\n")

    @cached_property
    def _page(self) -> str:
        return self._write(api.HTML)

    def to_html(self) -> str:
        """The page of `--html`. The first call reads the profiles again, for their timelines."""
        return self._page

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write that page to a file."""
        Path(path).expanduser().write_text(self.to_html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page from the notebook. Viewers that strip frames keep the text.
        source = self.to_html().replace("&", "&amp;").replace("'", "&#39;")
        return (
            f"<iframe title='ProfileInsight' sandbox='allow-scripts' allow='clipboard-write' "
            f"style='{_FRAME_STYLE}' srcdoc='{source}'></iframe>"
            f"<details><summary>As text</summary><pre>{html.escape(repr(self))}</pre></details>"
        )
