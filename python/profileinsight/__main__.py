"""`python -m profileinsight`: the `profileinsight` program."""

import os
import signal
import sys
from typing import NoReturn

from ._library import installed_file, library_folder
from .errors import InstallationError


def main() -> NoReturn:
    try:
        program = installed_file(library_folder().parent / "bin" / "profileinsight")
    except InstallationError as error:
        sys.exit(f"profileinsight: {error}")
    # Python ignores these, which the program and the jobs that it starts would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
