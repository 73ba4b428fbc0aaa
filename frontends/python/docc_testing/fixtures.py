"""What tests patch for the GPU targets. A fixture applies to each test of a module that imports it."""

import warnings
from collections.abc import Iterator

import pytest

from docc._jit.devices import kernels
from docc._target.vendors import Vendor
from docc.python import DoccPerformanceWarning
from docc_testing.devices import EMULATED


@pytest.fixture(autouse=True)
def emulated(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """The GPU targets run on the emulator, with shuffled threads."""
    for name, value in EMULATED.items():
        monkeypatch.setenv(name, value)
    with warnings.catch_warnings(action="ignore", category=DoccPerformanceWarning):
        yield


def kernel_sources(monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """A list that gets the source of each file of kernels that is built from now on."""
    sources, build = list[str](), kernels.build

    def noting(vendor: Vendor, name: str, source: str, architecture: str) -> str:
        sources.append(source)
        return build(vendor, name, source, architecture)

    monkeypatch.setattr(kernels, "build", noting)
    return sources
