"""The exceptions. Each is an `Error`, and also the built-in exception of its kind."""


class Error(Exception):
    """What went wrong (`message`), in which file (`path`), and what to try (`hint`)."""

    def __init__(self, message: str, *, path: str | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.hint = hint

    def __str__(self) -> str:
        text = f"{self.path}: {self.message}" if self.path else self.message
        return f"{text}\nhint: {self.hint}" if self.hint else text

    def __reduce__(self) -> tuple[object, ...]:
        # OSError's own would lose the attributes on the way back from a worker process.
        return type(self), (self.message,), self.__dict__


class ArgumentError(Error, ValueError):
    """An argument is invalid, or selects nothing."""


class FileError(Error, OSError):
    """A file cannot be opened, read or written."""


class FormatError(Error):
    """The input is nothing that this release reads."""


class LimitError(Error):
    """The input passes a limit on nesting, length or memory."""


class MixedRunsError(Error):
    """The files come from more than one run."""


class NoMemoryError(Error, MemoryError):
    """Memory has run out."""


class InstallationError(Error):
    """One of ProfileInsight's own libraries cannot be loaded."""


# By enum pi_error_code.
ERROR_CLASSES: dict[int, type[Error]] = {
    1: ArgumentError,
    2: FileError,
    3: FormatError,
    4: LimitError,
    5: MixedRunsError,
    6: NoMemoryError,
}
