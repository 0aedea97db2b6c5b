import os
from pathlib import Path

import pytest


@pytest.fixture
def cuda_packages():
    """cuda_packages(major): the folder "nvidia" of the Python packages of an older CUDA."""

    def find(major):
        variable = f"PROFILEINSIGHT_CUDA_{major}_PACKAGES"
        if not os.environ.get(variable):
            pytest.skip(f"set {variable} to where requirements-cuda-{major}.txt is installed")
        return Path(os.environ[variable], "nvidia")

    return find
