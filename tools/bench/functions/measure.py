"""Compiles, validates and times cases. Each function here is a task for a worker process."""

import contextlib
import functools
import gc
import importlib.util
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docc.python import native
from tools.bench.functions.cases import Case
from tools.bench.functions.inputs import INPUT_KINDS, SIZES, WRITTEN, Inputs
from tools.bench.oracle import difference
from tools.bench.timing import wait_until_idle

ALLOWANCE = 1e-6
"""The seconds that a compiled call may cost on top, for dispatching it."""

_SAMPLE_SECONDS = 1e-4
_LONG_SECONDS = 1e-3
_ROUNDS, _ROUNDS_IF_LONG, _MOST_ROUNDS_IF_LONG = 7, 1, 4
# Of a longer result, about this many elements at equal distances are compared.
_COMPARED = 10**5

Function = Callable[..., Any]


class Batch(NamedTuple):
    cases: Sequence[Case]
    dtype: str
    layout: str
    targets: Sequence[str]
    sizes: Sequence[int]


class Row(NamedTuple):
    code: str
    dtype: str
    layout: str
    size: int
    target: str
    numpy_seconds: float
    docc_seconds: float
    problem: str | None = None

    @property
    def ratio(self) -> float:
        return self.numpy_seconds / self.docc_seconds

    @property
    def ratio_after_allowance(self) -> float:
        return self.numpy_seconds / max(self.docc_seconds - ALLOWANCE, 1e-12)


def applies(case: Case, dtype: str, layout: str) -> bool:
    """Whether NumPy takes these arguments, and they differ from those for float64 in contiguous arrays."""
    kinds = [INPUT_KINDS[name] for name in case.parameters]
    if dtype != "float64" and not any(each.has_dtype for each in kinds):
        return False
    if layout != "contiguous" and not any(each.is_array for each in kinds):
        return False
    names: dict[str, Any] = {"np": np}
    exec(case.source("plain"), names)
    with _quiet():
        try:
            names["plain"](*_arguments(case, Inputs(dtype, SIZES[0], layout)))
        except (TypeError, ValueError, OverflowError):
            return False
    return True


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"):
        yield


@contextlib.contextmanager
def _functions(cases: Sequence[Case]) -> Iterator[list[Function]]:
    """docc needs their source in a file."""
    with tempfile.TemporaryDirectory() as folder, _quiet():
        path = Path(folder, "cases.py")
        sources = (f"{case.source('case')}\nFUNCTIONS.append(case)\n" for case in cases)
        path.write_text("import numpy as np\nFUNCTIONS = []\n" + "".join(sources))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        yield module.FUNCTIONS


def _arguments(case: Case, inputs: Inputs) -> list[Any]:
    return [inputs.laid_out(inputs.get(x)) if x in WRITTEN else inputs.get(x) for x in case.parameters]


def fill_cache(batch: Batch) -> None:
    """Failures are left for `measure` to report."""
    inputs = Inputs(batch.dtype, min(batch.sizes[0], SIZES[1]), batch.layout)
    with _functions(batch.cases) as functions:
        for case, function in zip(batch.cases, functions, strict=True):
            for target in batch.targets:
                with contextlib.suppress(Exception):
                    native(target=target)(function).compile(*_arguments(case, inputs))


def _thinned(value: Any) -> Any:
    """What is compared of a result."""
    if isinstance(value, tuple | list):
        return tuple(map(_thinned, value))
    if isinstance(value, np.ndarray) and value.size > _COMPARED:
        return (*value.shape, value.flat[:: value.size // _COMPARED | 1], value.flat[-1])
    return value if isinstance(value, np.ndarray | np.generic | int | float) else hash(repr(value))


def _first_call(function: Function, case: Case, inputs: Inputs) -> tuple[Any, float]:
    arguments = _arguments(case, inputs)
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    return _thinned(result if case.has_values else (result.shape, result.dtype)), seconds


def _sample(function: Function, arguments: Sequence[Any], calls: int) -> float:
    call = functools.partial(function, *arguments)
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def _best_times(
    functions: Sequence[Function], arguments: Sequence[Any], estimate: float, uses_blas: bool
) -> list[float]:
    """The functions take turns. The first is NumPy's. Long calls get more turns only if NumPy is ahead."""
    is_long = estimate > _LONG_SECONDS
    calls = 1 if is_long else int(_SAMPLE_SECONDS / _sample(functions[0], arguments, 2)) + 1
    best = [float("inf")] * len(functions)
    for done in range(_MOST_ROUNDS_IF_LONG if is_long else _ROUNDS):
        if is_long and done >= _ROUNDS_IF_LONG and best[0] == max(best):
            break
        for k, function in enumerate(functions):
            if uses_blas:  # After the wait below, the core and the threads are asleep.
                _sample(function, arguments, 2)
            best[k] = min(best[k], _sample(function, arguments, calls))
            if k == 0 and uses_blas:  # Its threads spin for a while, on cores that the next function wants.
                wait_until_idle()
    return best


def _rows(
    case: Case, plain: Function, compiled: dict[str, Function], inputs: Inputs, layout: str
) -> list[Row]:
    row = functools.partial(Row, case.code, inputs.dtype.name, layout, inputs.size)
    try:
        expected, estimate = _first_call(plain, case, inputs)
    except ValueError:  # NumPy's histogram of complex numbers fails for some values.
        return []
    right, rows = {}, []
    for target, function in compiled.items():
        try:
            problem = difference("result", _first_call(function, case, inputs)[0], expected)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        if problem:
            rows.append(row(target, estimate, float("inf"), problem))
        else:
            right[target] = function
    baseline, *times = _best_times(
        [plain, *right.values()],
        _arguments(case, inputs),
        estimate,
        case.uses_blas and inputs.size > SIZES[1],
    )
    return rows + [row(target, baseline, seconds) for target, seconds in zip(right, times, strict=True)]


def measure(batch: Batch) -> list[Row]:
    rows = []
    all_inputs = [Inputs(batch.dtype, size, batch.layout) for size in batch.sizes]
    gc.disable()
    with _functions(batch.cases) as functions:
        for case, plain in zip(batch.cases, functions, strict=True):
            compiled: dict[str, Function] = {x: native(target=x)(plain) for x in batch.targets}
            for inputs in all_inputs:
                rows += _rows(case, plain, compiled, inputs, batch.layout)
    return rows
