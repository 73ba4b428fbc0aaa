"""Compares a compiled function with the same function under CPython and NumPy."""

import collections
import contextlib
import copy
import dataclasses
import os
import re
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn
from unittest import mock

import numpy as np

from docc._errors import RunsInPythonError
from docc.python._function import NativeFunction
from docc_testing import devices

TARGETS = ("none", "sequential", "openmp")
EAGER = {"parallel.min_work": 1, "tiling.cache_bytes": 4096, "tiling.max_block": 3}
"""Pass options with which even the smallest loop runs on threads, and in several tiles."""

_TOLERANCE = {2: 4e-3, 4: 2e-5, 8: 1e-11}


def rng(seed: int = 0) -> np.random.Generator:
    return np.random.default_rng(seed)


def compile_for(target: str, function: Callable[..., Any], **options: Any) -> Any:
    return devices.compile_for(target, function, pass_options=EAGER, **options)


def assert_same(got: Any, want: Any, *, exact: bool = False, where: str = "result") -> None:
    """Types, dtypes and shapes must be equal, and floating-point values close, or with `exact` equal."""
    assert type(got) is type(want), f"{where}: {type(got).__name__} for {type(want).__name__}"
    if isinstance(want, tuple | list | collections.deque):
        assert len(got) == len(want), f"{where}: {len(got)} items for {len(want)}"
        for k, (a, b) in enumerate(zip(got, want, strict=True)):
            assert_same(a, b, exact=exact, where=f"{where}[{k}]")
    elif isinstance(want, dict):
        assert_same(list(got.items()), list(want.items()), exact=exact, where=where)
    elif isinstance(want, types.SimpleNamespace) or (
        dataclasses.is_dataclass(type(want)) and hasattr(want, "__dict__")
    ):
        assert_same(vars(got), vars(want), exact=exact, where=where)
    elif isinstance(want, np.ndarray | np.generic | float | complex):
        got, want = np.asarray(got), np.asarray(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape), (
            f"{where}: {got.dtype}{got.shape} for {want.dtype}{want.shape}"
        )
        if exact or want.dtype.kind not in "fc":
            np.testing.assert_array_equal(got, want, err_msg=where)
        else:
            tolerance = _TOLERANCE[want.real.dtype.itemsize]
            finite = np.abs(want[np.isfinite(want)]).astype(np.float64)
            scale = np.median(finite) if finite.size else 0.0
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale, err_msg=where)
    elif isinstance(want, int | str | set | None):
        assert got == want, f"{where}: {got!r} for {want!r}"


def _clone(arguments: Any) -> Any:
    """A deep copy in which arrays keep their strides, flags and overlaps."""
    memo: dict[int, Any] = {}
    owners: dict[int, Any] = {}

    def visit(value: Any) -> None:
        if isinstance(value, tuple | list):
            for item in value:
                visit(item)
        elif type(value) is np.ndarray and value.size:
            owner = value
            while isinstance(owner.base, np.ndarray):
                owner = owner.base
            if owner.flags.forc:
                memory = owners.setdefault(id(owner), owner.copy(order="K")).ravel(order="K").view(np.uint8)
                start = value.ctypes.data - owner.ctypes.data
                memo[id(value)] = np.ndarray(value.shape, value.dtype, memory, start, value.strides)
                memo[id(value)].flags.writeable = value.flags.writeable

    visit(arguments)
    return copy.deepcopy(arguments, memo)


@contextlib.contextmanager
def compiled_whole() -> Iterator[None]:
    """A function that needs Python raises the reason, as it would agree without being compiled."""

    def refuse(_: NativeFunction, refusal: BaseException) -> NoReturn:
        raise refusal

    with mock.patch.multiple(NativeFunction, _split=refuse, _starts_over=lambda *_: False):
        yield


def with_any_host_call() -> contextlib.AbstractContextManager[Any]:
    """No function is split for the sake of a late failure, as none is on a GPU target."""
    return mock.patch("docc.python._host.effects.LateFailures.refusal", return_value=None)


def agree_on_any_list(function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """As `agree`, also with the heap of a GPU target. The function may need a Python region."""
    options["may_run_in_python"] = True
    with mock.patch.dict(os.environ, devices.EMULATED):
        agree(function, *arguments, targets=("openmp", "cuda"), **options)


def _outcome(function: Callable[..., Any], arguments: Any, *, in_python: bool = True) -> Any:
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.nullcontext() if in_python else compiled_whole(),
    ):
        try:
            return function(*arguments), arguments
        except Exception as error:
            return error


def agree(
    function: Callable[..., Any],
    *arguments: Any,
    then: Sequence[tuple[Any, ...]] = (),
    targets: Sequence[str] = ("openmp",),
    exact: bool = False,
    raises: type[Exception] | None = None,
    may_run_in_python: bool = False,
    **options: Any,
) -> None:
    """Asserts the same result, the same arguments afterwards, or the same type of exception.

    `then` has the arguments of further calls. The plain function may raise only what `raises` names.
    Unless it `may_run_in_python`, a function that does so, even in part, fails.
    DOCC_TEST_TARGETS replaces the targets, so that any test can be tried on a GPU.
    """
    for target in os.environ.get("DOCC_TEST_TARGETS", "").split() or targets:
        compiled, raised = compile_for(target, function, **options), False
        for given in (arguments, *then):
            want, got = (
                _outcome(function, _clone(given)),
                _outcome(compiled, _clone(given), in_python=may_run_in_python),
            )
            if isinstance(want, Exception):
                if raises is None or not isinstance(want, raises):
                    raise AssertionError("the plain function raised") from want
                raised = True
                kind = next(
                    each for each in type(want).__mro__ if not each.__name__.startswith(("_", "UFunc"))
                )
                assert isinstance(got, Exception), f"{target}: no {kind.__name__}"
            if isinstance(got, Exception):
                if not isinstance(want, Exception) or not isinstance(got, kind):
                    raise got
                continue
            assert_same(got[0], want[0], exact=exact, where=f"{target}: result")
            assert_same(got[1], want[1], exact=exact, where=f"{target}: arguments")
        assert raised == (raises is not None), "the plain function did not raise"


def needs_python(
    reason: str,
    function: Callable[..., Any],
    *arguments: Any,
    raises: type[Exception] | None = None,
    **options: Any,
) -> None:
    """Asserts that the function is not compiled whole, for a reason that matches, and yet agrees."""
    refusal = _outcome(compile_for("openmp", function, **options), _clone(arguments), in_python=False)
    assert isinstance(refusal, RunsInPythonError | OverflowError), f"it gave {refusal!r}"
    assert re.search(reason, str(refusal)), str(refusal)
    agree(function, *arguments, raises=raises, may_run_in_python=True, **options)


def natively(function: Callable[..., Any], *arguments: Any, then: Sequence[tuple[Any, ...]] = ()) -> None:
    """As `agree`, bit for bit. Compiled code may call Python only to raise an exception."""
    agree(function, *arguments, then=then, targets=("none", "openmp"), exact=True, fp_contract=False)
    compiled = compile_for("none", function, fp_contract=False)
    compiled(*_clone(arguments))
    titles = [getattr(site, "title", None) for each in compiled._variants for site, _ in each.host_sites]
    assert not any(titles), titles
