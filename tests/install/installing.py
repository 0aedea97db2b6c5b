"""Installs the project in each of its ways, as a user does."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
EXAMPLE = ROOT / "examples/train-before.json.gz"
README = (ROOT / "README.md").read_text()
HANG_SECONDS = 1800  # Only so that a hang ends the test.
LEADS_TO_THE_CHECKOUT = ("PROFILEINSIGHT_", "PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV")


def call(*command, cwd="/", status=0, **variables):
    """The finished process, with its output as text."""
    inherited = {n: v for n, v in os.environ.items() if not n.startswith(LEADS_TO_THE_CHECKOUT)}
    result = subprocess.run(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=cwd,
        env=inherited | {name: str(value) for name, value in variables.items()},
        timeout=HANG_SECONDS,
    )
    assert result.returncode == status, f"{command}\n{result.stdout}{result.stderr}"
    return result


@dataclass(frozen=True)
class Installation:
    prefix: Path  # Of the command on the PATH, and of share/.
    tree: Path  # Of the program itself, lib/ and include/.

    @property
    def command(self):
        return self.prefix / "bin/profileinsight"

    @property
    def python(self):
        return self.prefix / "bin/python"


def by_cmake(folder):
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    moved = (folder / "first").rename(folder / "moved")
    return Installation(moved, moved)


def from_debs(packages, folder):
    for package in packages:
        call("dpkg-deb", "--extract", package, folder)
    return Installation(folder / "usr", folder / "usr")


def in_environment(venv):
    (package,) = venv.glob("lib/python*/site-packages/profileinsight")
    return Installation(venv, package)


def by_pip(requirement, folder, *options, **variables):
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", *options, requirement, **variables)
    return in_environment(folder)


def copy_checkout(folder):
    """The files as they are now, committed or not."""
    names = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, names.stdout.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def from_git(folder, **variables):
    source = copy_checkout(folder / "source")
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        call("git", *words, cwd=source)
    return by_pip(f"git+{source.as_uri()}", folder / "venv", **variables)


def readme_blocks(language):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", README, re.MULTILINE | re.DOTALL)
    return [text for tag, text in blocks if tag == language]


def readme_commands():
    """Those that end with the installation, and the others: of `sh` blocks, then of the prose."""
    lines = [line for block in readme_blocks("sh") for line in block.splitlines() if line]
    count = 1 + next(i for i, line in enumerate(lines) if line.startswith("pip install"))
    return lines[:count], lines[count:] + re.findall(r"`(profileinsight [^`]+)`", README)


def by_readme(folder, **variables):
    call("bash", "-ec", "\n".join(readme_commands()[0]), cwd=copy_checkout(folder), **variables)
    (venv,) = folder.glob("*/pyvenv.cfg")
    # Nothing may need the source any more.
    for name in ("src", "include", "python"):
        shutil.rmtree(folder / name)
    return in_environment(venv.parent)
