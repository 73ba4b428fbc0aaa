"""What `python -m docc.gpu` runs of the operators. Each job takes the target."""

import functools
from collections.abc import Callable
from typing import Any

from docc._jit.devices import emulator
from docc.gpu._trial import libraries
from docc.gpu._trial.libraries import Library
from docc.kernels._trial import benchmark, checks


def _tensors(target: str) -> Library:
    libraries.torch(target)
    return checks.tensors("cuda")


def _check(check: Any, make: Callable[[str], Library], target: str) -> None:
    for mode in (mode for each, mode in checks.CHECKS if each is check):
        check(make(target), mode, large=make is libraries.own and not emulator.is_chosen())


TESTS = {
    f"{check.__name__} operators on {kind}": functools.partial(_check, check, make)
    for kind, make in (("DeviceArray", libraries.own), ("CuPy", libraries.cupy), ("PyTorch", _tensors))
    for check, _ in checks.CHECKS
}
TIMINGS = {name: functools.partial(benchmark.measure, name) for name in benchmark.SHAPES}
TITLES = benchmark.TITLES
