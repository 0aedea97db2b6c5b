"""Finding the C libraries, and what calling them has in common."""

import ctypes
import itertools
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from .errors import ERROR_CLASSES, Error, InstallationError

Handle = ctypes.c_void_p
# A function's result, followed by its parameters.
Signatures = Mapping[str, Sequence[Any]]

_Item = TypeVar("_Item")
_CHECKOUT = Path(__file__).resolve().parent.parent.parent
_ERROR_SIGNATURES: Signatures = {
    "pi_error_code": [ctypes.c_int, Handle],
    "pi_error_path": [ctypes.c_char_p, Handle],
    "pi_error_message": [ctypes.c_char_p, Handle],
    "pi_error_hint": [ctypes.c_char_p, Handle],
    "pi_error_destroy": [None, Handle],
}


def library_folder() -> Path:
    """The folder that the environment names, a wheel's own, or that of a checkout's build."""
    if chosen := os.environ.get("PROFILEINSIGHT_LIBRARY_PATH"):
        return Path(chosen).absolute()
    # An editable install has the modules in one of these, and the libraries in another.
    own = (Path(folder, "lib") for folder in sys.modules["profileinsight"].__path__)
    return next(filter(Path.is_dir, own), _CHECKOUT / "build" / "lib")


def installed_file(path: Path) -> Path:
    if path.is_file():
        return path
    raise InstallationError(
        f"{path} is missing",
        hint="run `pip install .` or scripts/build in the checkout, "
        "or set PROFILEINSIGHT_LIBRARY_PATH to the folder of the libraries",
    )


def members(kind: type, names: str) -> list[tuple[str, type]]:
    """Several of one type, for a struct's `_fields_`."""
    return [(name, kind) for name in names.split()]


def declare(library: ctypes.CDLL, signatures: Signatures) -> ctypes.CDLL:
    for name, (result, *parameters) in signatures.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = parameters
    return library


def _already_loaded(soname: str) -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(soname, mode=os.RTLD_NOLOAD)
    except OSError:
        return None


def load(name: str, signatures: Signatures, is_shared: bool = False) -> ctypes.CDLL:
    """Its functions run without the interpreter's lock. One that shares its state with the
    process's C code is the copy which that has loaded, if there is one."""
    soname = f"lib{name}.so.0"
    try:
        library = _already_loaded(soname) if is_shared else None
        library = library or ctypes.CDLL(str(installed_file(library_folder() / soname)))
        return declare(library, {**_ERROR_SIGNATURES, **signatures})
    except (OSError, AttributeError) as error:
        raise InstallationError(str(error), hint="build or install ProfileInsight again") from None


class Owned(ctypes.c_void_p):
    """A C object, which is released when the last reference to this goes."""

    def __init__(self, release: Callable[["Owned"], None]) -> None:
        super().__init__()
        self._release = release

    def __del__(self) -> None:
        self._release(self)


def encode(text: str) -> bytes:
    """C would take the text to end at a NUL, and so do something else than was asked."""
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{text!r} holds a null character")
    return text.encode(errors="surrogateescape")


def encode_path(path: str | os.PathLike[str]) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError(f"{path!r} holds a null character")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def decode_optional(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def known(number: float) -> float | None:
    return None if math.isnan(number) else number


def listed(item_at: Callable[..., _Item | None], *arguments: object) -> Iterator[_Item]:
    """What a function gives for each index, its last parameter, until that is NULL."""
    for index in itertools.count():
        if not (item := item_at(*arguments, index)):
            return
        yield item


def check(library: ctypes.CDLL, error: int | None) -> None:
    """Raise, and release, what a function of `library` returned."""
    if not error:
        return
    path = library.pi_error_path(error)
    exception = ERROR_CLASSES.get(library.pi_error_code(error), Error)(
        decode(library.pi_error_message(error)),
        path=None if path is None else os.fsdecode(path),
        hint=decode_optional(library.pi_error_hint(error)),
    )
    library.pi_error_destroy(error)
    raise exception


@cache
def _libc() -> ctypes.CDLL:
    return declare(
        ctypes.CDLL(None),
        {
            "open_memstream": [Handle, Handle, Handle],
            "fclose": [ctypes.c_int, Handle],
            "free": [None, Handle],
        },
    )


def free(memory: Handle) -> None:
    _libc().free(memory)


def written(library: ctypes.CDLL, write: Callable[[int], int | None]) -> str:
    """The text that `write` puts in a C stream. It returns an error of `library`, or None."""
    text, size = Handle(), ctypes.c_size_t()
    stream = _libc().open_memstream(ctypes.byref(text), ctypes.byref(size))
    if not stream:
        raise MemoryError
    try:
        try:
            error = write(stream)
        finally:
            is_whole = _libc().fclose(stream) == 0
        check(library, error)
        if not is_whole:
            raise MemoryError
        return decode(ctypes.string_at(text, size.value))
    finally:
        free(text)
