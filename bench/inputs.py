"""The benchmark's traces. Generated ones are kept in build/bench/."""

import gzip
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "build/bench"
SHARED = ROOT.parent / "shared"
# HTA's temporal breakdown fails an assertion on the corpus's other large trace with stacks.
STACKS_TRACE = SHARED / "corpus/kineto/sd35-mi300/profile_trace_rank_0.json.gz"
UNPACKERS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


def cached(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        print(f"Writing {path}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = CACHE / f"{name}.partial"
        write(partial)
        partial.rename(path)
    return path


def grown(copies: int) -> Path:
    """A real five-step training trace of 54 MB, repeated."""
    command = [str(SHARED / "tools/grow-trace"), str(copies)]
    return cached(f"grown-{copies}.json", lambda out: subprocess.run([*command, out], check=True))


def gzipped(plain: Path) -> Path:
    """Compressed as PyTorch's exporter does it, with the defaults of Python's gzip."""

    def write(out: Path) -> None:
        with plain.open("rb") as source, gzip.open(out, "wb") as target:
            shutil.copyfileobj(source, target)

    return cached(f"{plain.name}.gz", write)


def with_stacks() -> Path:
    return cached(
        "stacks.json", lambda out: out.write_bytes(gzip.decompress(STACKS_TRACE.read_bytes()))
    )


def json_bytes(trace: Path) -> int:
    """The size of a trace once unpacked."""
    with trace.open("rb") as file:
        head = file.read(4)
    for magic, unpacker in UNPACKERS.items():
        if head.startswith(magic):
            with (
                trace.open("rb") as file,
                subprocess.Popen([unpacker, "-dc"], stdin=file, stdout=subprocess.PIPE) as child,
            ):
                assert child.stdout
                size = 0
                while block := child.stdout.read(1 << 20):
                    size += len(block)
            return size
    return trace.stat().st_size
