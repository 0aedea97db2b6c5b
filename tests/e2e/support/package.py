"""The Python package of this checkout, with the libraries of the build whose program is tested."""

import os
import subprocess
import sys
import textwrap

from support.program import HANG_SECONDS, PROGRAM, ROOT

LIBRARIES = {"PROFILEINSIGHT_LIBRARY_PATH": str(PROGRAM.resolve().parents[1] / "lib")}


def python(*arguments, status=0, cwd=None, stdin="", interpreter=sys.executable, **environment):
    """A finished interpreter that could import the package."""
    result = subprocess.run(
        [interpreter, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | LIBRARIES | {"PYTHONPATH": str(ROOT / "python")} | environment,
        timeout=5 * HANG_SECONDS,
    )
    assert result.returncode == status, result.stderr
    return result


def script(code, *arguments, **options):
    return python("-c", textwrap.dedent(code), *arguments, **options)
