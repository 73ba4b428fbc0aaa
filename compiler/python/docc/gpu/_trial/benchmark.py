"""Times one workload. The contenders take turns, and each result is checked against NumPy's."""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._jit.devices import emulator
from docc._target.vendors import VENDORS
from docc.gpu._trial import libraries
from docc.gpu._trial.libraries import Library, UnavailableError
from docc.gpu._trial.workloads import WORKLOADS
from docc.python import native

SIDE = 4096
_ROUNDS, _CALLS = 5, 10

_Contender = tuple[Callable[..., Any], Library]


def _docc(name: str, target: str, _side: int) -> _Contender:
    return native(WORKLOADS[name].function, target=target), libraries.own(target)


def _cupy(name: str, target: str, _side: int) -> _Contender:
    return WORKLOADS[name].function, (libraries.numpy if emulator.is_chosen() else libraries.cupy)(target)


def _numba(name: str, target: str, side: int) -> _Contender:
    if emulator.is_chosen():
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    cuda = libraries.load("numba.cuda")
    if not VENDORS[target].has_array_interface or not cuda.is_available():
        raise UnavailableError("Numba has no GPU")
    function = libraries.load("docc.gpu._trial.numba_kernels").workload(name, side)
    return function, Library(cuda.to_device, lambda x: x.copy_to_host(), cuda.synchronize)


def _inductor(name: str, target: str, _side: int) -> _Contender:
    torch, function = libraries.load("torch"), WORKLOADS[name].for_torch
    if emulator.is_chosen():
        return torch.compile(function, backend="eager"), Library(torch.from_numpy, np.asarray, lambda: None)
    return torch.compile(function), libraries.torch(target)


CONTENDERS = {"docc": _docc, "CuPy": _cupy, "Numba-CUDA": _numba, "Inductor": _inductor}


def seconds(function: Callable[..., Any], library: Library, given: tuple[Any, ...], calls: int) -> float:
    library.wait()
    start = time.perf_counter()
    for _ in range(calls):
        function(*given)
    library.wait()
    return (time.perf_counter() - start) / calls


def measure(name: str, target: str) -> dict[str, str]:
    """Each contender's cell of the table. On the emulator the peers run on the CPU, and no time is given."""
    side, rounds, calls = (16, 1, 1) if emulator.is_chosen() else (SIDE, _ROUNDS, _CALLS)
    inputs = tuple(np.random.default_rng(0).random((2, side, side), np.float32))
    want = WORKLOADS[name].function(*inputs)
    cells, ready, first = {}, {}, {}
    for title, prepare in CONTENDERS.items():
        try:
            function, library = prepare(name, target, side)
            given = library.there(inputs)
            first[title] = seconds(function, library, given, 1)
            libraries.assert_close(library.here(function(*given)), want)
            ready[title] = function, library, given
        except UnavailableError:
            cells[title] = "not available"
        except Exception as error:
            if title == "docc":
                raise
            cells[title] = "wrong" if isinstance(error, AssertionError) else f"failed: {type(error).__name__}"
    turns = [{title: seconds(*each, calls) for title, each in ready.items()} for _ in range(rounds)]
    for title in ready:
        figures = f"{statistics.median(turn[title] for turn in turns) * 1e3:.3f} ms, {first[title]:.2f} s"
        cells[title] = "right" if emulator.is_chosen() else figures
    return cells
