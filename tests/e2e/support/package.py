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


# A component that only work() advances, so that every figure is exact.
_MEASURED = """
import sys
from profileinsight import measure
done = [0]
def work(amount):
    done[0] += amount
measure.register_component("work", lambda: done[0])
def tree(**options):
    return {
        "/".join(name.split(" (")[0].split(".<locals>.")[-1] for name in row.path): (
            row.count, row["work"].value if "work" in row.metrics else None
        )
        for row in measure.results(**options)
    }
"""


def measured(code, **options):
    """Run code that has `measure`, `work(amount)` and `tree()`: calls and work, by path."""
    return script(f"exec({_MEASURED!r})\n{textwrap.dedent(code)}", **options)
