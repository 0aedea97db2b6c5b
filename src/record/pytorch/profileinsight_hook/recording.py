"""What the launcher asks for, and what it is told. src/record/protocol.h defines both."""

from __future__ import annotations

import os
from contextlib import suppress

PREFIX = "PROFILEINSIGHT_RECORD_"


def _number(name: str) -> int | None:
    text = os.environ.get(PREFIX + name, "")
    return int(text) if text.isdigit() else None


class Recording:
    def __init__(self) -> None:
        self.folder = os.environ[PREFIX + "FOLDER"]
        self.start_ns = _number("START_NS")  # Since 1970.
        self.duration_ns = _number("DURATION_NS")
        self.steps = _number("STEPS")
        self.on_request = bool(_number("ON_REQUEST"))

    @staticmethod
    def stem() -> str:
        return f"{os.uname().nodename}-{os.getpid()}"

    def folder_of(self, capture: int) -> str:
        return os.path.join(self.folder, f"capture-{capture}") if capture else self.folder

    def next_capture(self, last: int = 0) -> int:
        """The number of the first capture that has not been asked for yet."""
        if not self.on_request:
            return 0
        number = last + 1
        while os.path.isdir(self.folder_of(number)):
            number += 1
        return number

    def is_requested(self, capture: int) -> bool:
        return os.path.isdir(self.folder_of(capture))

    def is_closed(self) -> bool:
        return os.path.exists(os.path.join(self.folder, ".control", "closed"))

    def claim(self) -> None:
        os.environ[PREFIX + "PYTORCH"] = str(os.getpid())
        self.tell("claim pytorch")

    def note(self, text: str) -> None:
        self.tell("note " + " ".join(text.split())[:400])

    def tell(self, line: str) -> None:
        path = os.path.join(self.folder, ".control", self.stem() + ".status")
        with suppress(OSError), open(path, "ab", buffering=0) as status:
            status.write(line.encode(errors="replace") + b"\n")
