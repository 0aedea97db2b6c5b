import pytest

from support.package import LIBRARIES


@pytest.fixture(scope="module", autouse=True)
def _libraries():
    """Only for these tests: those of an installed package must not inherit it."""
    with pytest.MonkeyPatch.context() as patch:
        for name, folder in LIBRARIES.items():
            patch.setenv(name, folder)
        yield
