"""One library under both real MPIs, and under one that it does not know."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.connectors import (
    EXAMPLES,
    SHARED,
    SOURCES,
    Results,
    attached,
    build,
    measure,
    require,
)
from support.mpi import OPEN_MPI_SETTINGS
from support.program import ROOT

pytestmark = pytest.mark.injects
RING = EXAMPLES / "connectors/ring.c"


@dataclass
class Mpi:
    """By the names that Debian gives each MPI's commands."""

    name: str
    folder: Path

    def build(self, output, *arguments, compiler="mpicc"):
        return build(self.folder / output, f"{compiler}.{self.name}", *arguments)

    def run(self, *parts, **environment):
        """Each part is a count of ranks and their command."""
        options = ["--oversubscribe", "--bind-to", "none"] if self.name == "openmpi" else []
        words = [word for count, command in parts for word in (":", "-n", count, *command)][1:]
        command = [f"mpirun.{self.name}", *options, *words]
        return measure(self.folder, command, **OPEN_MPI_SETTINGS, UCX_TLS="self,sm", **environment)


@pytest.fixture(scope="module", params=["openmpi", "mpich"])
def mpi(request, tmp_path_factory):
    require(f"mpicc.{request.param}", f"mpirun.{request.param}")
    return Mpi(request.param, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def ring(mpi):
    return mpi.build("ring", RING)


def merged(run):
    (path,) = run.folder.glob("*.merged.json")
    return Results(path)


def test_the_ranks_are_merged_into_one_report(mpi, ring):
    run = mpi.run((4, attached("mpi", ring)))
    assert run.stdout == "total 6\n"
    assert run.stderr.count("Regions of ring") == 1
    results = merged(run)
    assert results.counts() == {"MPI_Init": 4, "MPI_Sendrecv_replace": 40, "MPI_Allreduce": 40}
    assert results.value("MPI_Sendrecv_replace", "bytes_sent") == 40 * 8000
    assert results.value("MPI_Sendrecv_replace", "bytes_received") == 40 * 8000
    assert sorted(each.header["rank"] for each in run.all_results()) == [0, 1, 2, 3]


# For ranks 0, 1 and 2: sent, then received. Roots are rank 1.
UNKNOWN = (None, None, None)
BYTES = {
    "MPI_Send": ((28, None, None), UNKNOWN),
    "MPI_Recv": (UNKNOWN, (None, 12, 16)),
    "MPI_Isend": ((8, 8, 8), UNKNOWN),
    "MPI_Sendrecv": ((4, 8, 12), (12, 4, 8)),
    "MPI_Ssend": (UNKNOWN, UNKNOWN),
    "MPI_Bcast": ((None, 20, None), (20, None, 20)),
    "MPI_Reduce": ((8, 8, 8), (None, 8, None)),
    "MPI_Iallreduce": ((12, 12, 12), (12, 12, 12)),
    "MPI_Exscan": ((4, 4, 4), (None, 4, 4)),
    "MPI_Reduce_scatter": ((24, 24, 24), (4, 8, 12)),
    "MPI_Reduce_scatter_block": ((24, 24, 24), (8, 8, 8)),
    "MPI_Gather": ((8, 8, 8), (None, 24, None)),
    "MPI_Gatherv": ((4, 8, 12), (None, 24, None)),
    "MPI_Scatter": ((None, 24, None), (8, 8, 8)),
    "MPI_Scatterv": ((None, 24, None), (4, 8, 12)),
    "MPI_Allgather": ((8, 8, 8), (24, 24, 24)),
    "MPI_Allgatherv": ((4, 8, 12), (24, 24, 24)),
    "MPI_Alltoall": ((24, 24, 24), (24, 24, 24)),
    "MPI_Alltoallv": ((24, 24, 24), (12, 24, 36)),
    "MPI_Alltoallw": ((11, 11, 11), (3, 6, 24)),
    "MPI_Put": ((8, 8, 8), UNKNOWN),
    "MPI_Get": (UNKNOWN, (12, 12, 12)),
    "MPI_Ibcast": (UNKNOWN, UNKNOWN),
}


def test_bytes_of_each_kind_of_call(mpi):
    run = mpi.run((3, attached("mpi", mpi.build("bytes", SOURCES / "mpi_bytes.c"))))
    ranks = sorted(run.all_results(), key=lambda results: results.header["rank"])

    def by_rank(call, metric):
        return tuple(each.value(call, metric) if call in each else None for each in ranks)

    found = {call: (by_rank(call, "bytes_sent"), by_rank(call, "bytes_received")) for call in BYTES}
    assert found == BYTES
    assert by_rank("MPI_Irecv", "bytes_posted") == (36, 36, 36)
    assert merged(run).calls("MPI_Ibcast") == merged(run).calls("MPI_Ssend") == 3


def test_fortran_calls_count_once(mpi):
    program = mpi.build("bindings", "-w", SOURCES / "mpi_bindings.f90", compiler="mpif90")
    results = merged(mpi.run((2, attached("mpi", program))))
    assert results.counts() == {"MPI_Init": 2, "MPI_Allreduce": 2, "MPI_Bcast": 2}
    assert results.value("MPI_Allreduce", "bytes_sent") == 24
    assert results.value("MPI_Bcast", "bytes_received") == 40


def test_an_mpi_that_is_loaded_privately(mpi, private_loader):
    run = mpi.run((2, attached("mpi", private_loader, mpi.build("ring.so", *SHARED, RING))))
    assert merged(run).value("MPI_Allreduce", "bytes_sent") == 2 * 10 * 8


def test_a_rank_without_the_connector_does_not_hang_the_job(mpi, ring):
    run = mpi.run((1, attached("mpi", ring)), (1, [ring]), PROFILEINSIGHT_MPI_WAIT=0.1)
    assert "total 1\n" in run.stdout
    assert "the ranks are not merged" in run.stderr
    assert run.results.calls("MPI_Allreduce") == 10


def test_a_late_rank_loses_no_results(mpi):
    late = mpi.build("late", SOURCES / "mpi_late.c")
    run = mpi.run((3, attached("mpi", late)), PROFILEINSIGHT_MPI_WAIT=0.05)
    reports = re.findall(r"Regions of late.*?(rank \d|\d processes)", run.stderr)
    # On a busy machine the others may be as late.
    assert sorted(reports) == ["rank 0", "rank 1", "rank 2"] or "3 processes" in reports


def test_each_wrapper_has_the_arguments_of_the_real_header(mpi):
    command = [f"mpicc.{mpi.name}", "-E", "-x", "c", "-"]
    header = subprocess.check_output(command, input="#include <mpi.h>", text=True)
    declared = {
        name: [] if parameters.strip() == "void" else parameters.split(",")
        for name, parameters in re.findall(r"\bint\s+MPI_(\w+)\s*\(([^()]*)\)", header)
    }
    table = (ROOT / "src/measure/connectors/mpi/calls.h").read_text()
    wrapped = {name: int(count) for name, count in re.findall(r"WRAP\((\w+), (\d+)", table)}
    assert len(wrapped) > 100
    assert wrapped == {name: len(declared[name]) for name in wrapped}


def test_it_stands_down_for_handles_of_another_kind(tmp_path):
    source = SOURCES / "unknown_mpi.c"
    library = build(tmp_path / "libmpi.so", "cc", *SHARED, "-DLIBRARY", source)
    run = measure(tmp_path, attached("mpi", build(tmp_path / "job", "cc", source, library)))
    assert run.stdout == "data 4 123456789abcdef -1 3 7edcba987654321 0\n42\n"
    assert run.stderr.count("MPI calls are not measured") == 1
    assert run.all_results() == []
