"""Runs the README's commands: each line of its `sh` blocks, its `python` blocks, and each
`profileinsight ...` of its prose. The installation itself is the fixture by_readme."""

import os
import shutil

import pytest

from installing import EXAMPLE, ROOT, call, readme_blocks, readme_commands

# What the reader would bring.
TRAINING = "import time\nfor step in range(3):\n    time.sleep(0.01)\n"
# CI runs these itself, and they take minutes.
TEST_SUITES = ("scripts/test", ".ci/run")


@pytest.fixture
def shell(by_readme, tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "trace.json.gz")
    (tmp_path / "train.py").write_text(TRAINING)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{by_readme.prefix}/bin:{os.environ['PATH']}"
    return lambda *command: call(*command, cwd=tmp_path, PATH=path)


@pytest.mark.parametrize("line", readme_commands()[1])
def test_a_command_succeeds_and_says_something(shell, line):
    if line.startswith(TEST_SUITES):
        assert os.access(ROOT / line.split()[0], os.X_OK)
        return
    # A script finds the checkout by the path that it is called by.
    result = shell("bash", "-ec", f"{ROOT}/{line}" if line.startswith("scripts/") else line)
    assert result.stdout or result.stderr


def test_the_python_blocks_run(shell):
    blocks = readme_blocks("python")
    assert blocks
    assert shell("python", "-c", "\n".join(blocks)).stdout
