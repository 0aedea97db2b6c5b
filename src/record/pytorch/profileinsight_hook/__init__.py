"""Runs PyTorch's own profiler for a few steps of an unmodified job: docs/record-pytorch.md.

It runs in every Python that the job starts, from 3.8 on, so nothing more is loaded until torch is.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class _TorchFinder:
    """Lets the other finders find torch, and attaches once it has loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch":
            return None
        for finder in sys.meta_path:
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        self._follow(spec.loader)
                    return spec
        return None

    def _follow(self, loader: Any) -> None:
        load = loader.exec_module

        def load_and_attach(module: Any) -> None:
            load(module)
            if module.__name__ == "torch" and self in sys.meta_path:
                sys.meta_path.remove(self)
                from .attachment import attach

                attach(module)

        loader.exec_module = load_and_attach


def await_torch() -> None:
    sys.meta_path.insert(0, _TorchFinder())
