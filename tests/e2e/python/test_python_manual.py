"""The code of docs/python.md, as one program. Its `py` blocks are fragments."""

import re

import pytest

from support.gpu_trees import Tree
from support.package import script
from support.program import ROOT

pytestmark = pytest.mark.injects


def test_the_manuals_code_runs(tmp_path):
    Tree(tmp_path).add_radeon()
    manual = (ROOT / "docs/python.md").read_text()
    code = "\n".join(re.findall(r"^```python\n(.*?)^```$", manual, re.M | re.S))
    printed = script(code, cwd=ROOT, PROFILEINSIGHT_SYSROOT=str(tmp_path)).stdout
    for part in ("input-pipeline 0.3", "A mean step:", "Regions of", "per hit", "AMD Radeon"):
        assert part in printed
