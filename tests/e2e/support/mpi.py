"""Runs profileinsight-mpi under Open MPI's mpirun, on this machine."""

import os
import shutil
import subprocess

import pytest

from .program import HANG_SECONDS, PROGRAM, run

MPI_PROGRAM = PROGRAM.resolve().with_name("profileinsight-mpi")
needs_mpi = pytest.mark.skipif(
    not (MPI_PROGRAM.is_file() and shutil.which("mpirun") and shutil.which("ompi_info")),
    reason="Open MPI is not installed, or was not when the program was built",
)

OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Shared memory alone, and no pause after a status other than 0.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # MPI never frees what it sets up, and only whole stacks show that a leak is its own.
    "ASAN_OPTIONS": "detect_leaks=0",
}


def launch(*parts, stdin=b""):
    """Each part is mpirun's options and a command, for some of the processes."""
    words = [word for part in parts for word in (":", *part)][1:]
    result = subprocess.run(
        ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none", *map(str, words)],
        input=stdin,
        capture_output=True,
        env=OPEN_MPI_SETTINGS | os.environ,
        timeout=HANG_SECONDS,
    )
    return outcome(result.returncode, result.stdout.decode(), result.stderr.decode())


def outcome(status, stdout, stderr):
    return {"status": status, "stdout": stdout, "stderr": stderr}


def on_team(processes, *arguments, stdin=b""):
    return launch(["-n", processes, MPI_PROGRAM, *arguments], stdin=stdin)


def on_nodes(folders, *arguments):
    """One process in each folder, so that a relative path is as a node's own disk."""
    return launch(*(["-n", 1, "-wdir", folder, MPI_PROGRAM, *arguments] for folder in folders))


def on_one_machine(*arguments, stdin=b"", cwd=None):
    result = run(*arguments, stdin=stdin, statuses=range(4), cwd=cwd)
    return outcome(result.returncode, result.stdout, result.stderr)
