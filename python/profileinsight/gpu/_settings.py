"""Changing a device, and changing it back."""

import ctypes
from collections.abc import Mapping
from dataclasses import dataclass

from .._library import Owned, check, decode, encode, listed
from . import _api as api

# A number, a word, "default", or the least and the most of a clock.
Value = int | str | tuple[int, int] | None


@dataclass(frozen=True)
class Setting:
    """What one setting may be, what it was when the plan was made, and what it is to become."""

    unit: str
    least: int | None
    most: int | None
    choices: tuple[str, ...]
    default_value: str | None
    old_value: str | None
    new_value: str | None  # Once applied, what the device reports.
    is_read_back: bool


def _names() -> list[str]:
    return [decode(name).replace("-", "_") for name in listed(api.library().pi_gpu_setting_name)]


def _text(value: Value) -> bytes | None:
    if value is None:
        return None
    return encode("-".join(map(str, value)) if isinstance(value, tuple) else str(value))


class Plan:
    """Checked changes to one GPU. As a context manager it applies them, and then undoes them."""

    def __init__(self, session: api.Session, gpu: int, wanted: Mapping[str, Value]) -> None:
        library = api.library()
        self._session = session

        def destroy(plan: Owned) -> None:
            with session.lock:  # Which also keeps the devices open until the plan has gone.
                library.pi_gpu_plan_destroy(plan)

        self._handle = Owned(destroy)
        texts = [_text(wanted.get(name)) for name in _names()]
        values = (ctypes.c_char_p * len(texts))(*texts)
        with session.lock:
            error = library.pi_gpu_plan_create(gpu, values, len(texts), ctypes.byref(self._handle))
        check(library, error)

    @property
    def settings(self) -> dict[str, Setting]:
        """Each that the device has."""
        found = {}
        with self._session.lock:
            for position, name in enumerate(_names()):
                if pointer := api.library().pi_gpu_plan_change(self._handle, position):
                    change = api.values(pointer)
                    del change["setting"]
                    change["choices"] = tuple(filter(None, (change["choices"] or "").split("|")))
                    found[name] = Setting(**change)
        return found

    def apply(self) -> None:
        """Make each change and read it back. If one fails, all are undone. Usually needs root."""
        with self._session.lock:
            check(api.library(), api.library().pi_gpu_plan_apply(self._handle))

    def undo(self) -> None:
        """Go back to the old values, or to the defaults where those were unknown."""
        with self._session.lock:
            check(api.library(), api.library().pi_gpu_plan_undo(self._handle))

    def __enter__(self) -> "Plan":
        self.apply()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.undo()
