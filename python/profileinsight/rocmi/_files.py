"""The kernel's files. Any may be absent, or vanish with its process."""

import os

from ..gpu._api import default_sysroot


def rooted(path: str) -> str:
    return (default_sysroot() or "").rstrip("/") + path


def content(*parts: str) -> str:
    with open(os.path.join(*parts), errors="replace") as file:
        return file.read().partition("\0")[0].strip()  # tar pads what it copies from /sys.


def text(*parts: str) -> str | None:
    try:
        return content(*parts)
    except OSError:
        return None


def number(*parts: str) -> int | None:
    digits = text(*parts)
    return int(digits) if digits and digits.isdecimal() else None


def numbered(folder: str, prefix: str = "") -> list[int]:
    """The numbers of the entries that are named by `prefix` and one, rising."""
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    ends = (name.removeprefix(prefix) for name in names if name.startswith(prefix))
    return sorted(int(end) for end in ends if end.isdecimal())
