"""Calls of ufuncs. NumPy itself says which loop the operands' types select."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, maps, views
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.scalar import (
    BOOL,
    PY_INT,
    DType,
    Scalar,
    as_scalar,
    convert,
    ir_type,
    kind_of,
    number,
)
from docc.python._numpy import arguments, installed, outputs, ufunc_loops
from docc.python._numpy.registry import FUNCTIONS, UFUNC_METHODS, takes_unions

# The operation for each result of a ufunc that has two.
_PAIRS = {
    np.divmod: ("floor_divide", "remainder"),
    np.modf: ("fraction", "trunc"),
    np.frexp: ("mantissa", "exponent"),
}


def _loop(ufunc: np.ufunc, operands: Sequence[Any], dtype: Any, casting: str) -> tuple[DType, ...]:
    kinds = [kind_of(each) for each in operands]
    weak = [k is not None and k.weak and k.dtype.kind != "b" for k in kinds]
    given = [
        k.python_type if k and is_weak and not all(weak) else arguments.dtype_of(each)
        for each, k, is_weak in zip(operands, kinds, weak, strict=True)
    ]
    signature = (None,) * ufunc.nin + (dtype,) * ufunc.nout
    return ufunc.resolve_dtypes((*given, *(None,) * ufunc.nout), signature=signature, casting=casting)  # type: ignore[arg-type]


def _without_unions(ufunc: np.ufunc, operands: Sequence[Any], dtype: Any, casting: str) -> Sequence[Any]:
    """Where all types that a number may have select one loop, converts it, so the call is traced once."""
    options = [values.alternatives(each) for each in operands]
    if not all(kind_of(x) or (isinstance(x, Tensor) and len(each) == 1) for each in options for x in each):
        return operands
    try:
        loops = {_loop(ufunc, chosen, dtype, casting) for chosen in itertools.product(*options)}
    except TypeError:
        return operands
    loop = loops.pop()
    if loops or (ufunc.__name__ in arithmetic.COMPARISONS and loop[0].kind in "iu"):
        return operands
    return [
        arguments.to_element(x, t) if isinstance(x, values.Union) else x
        for x, t in zip(operands, loop, strict=False)
    ]


def _element_function(name: str, operands: list[Any], loop: Sequence[DType]) -> Callable[..., Scalar]:
    """Also turns the numbers among the operands into Scalars."""
    if name in arithmetic.COMPARISONS and all(arguments.dtype_of(each).kind in "iu" for each in operands):
        for k, each in enumerate(operands):
            if not isinstance(each, Tensor):
                operands[k] = as_scalar(np.uint64(each) if type(each) is int and each >= 2**63 else each)
        return lambda a, b: Scalar(BOOL, arithmetic.compare_integers(name, a.real, b.real))
    for dtype in loop:
        ir_type(dtype)
    if not arithmetic.supports(name, loop[0]) or (len(set(loop[:-1])) > 1 and name != "ldexp"):
        raise UnsupportedError(
            f"np.{name} is not compiled for {loop[0]}.", "Call it outside the compiled function."
        )
    for k, each in enumerate(operands):
        if (kind := kind_of(each)) is not None:
            operands[k] = arguments.to_element(each, loop[k]) if kind.weak else convert(each, loop[k])
    return lambda *elements: arithmetic.apply(name, loop[-1], *map(convert, elements, loop))


def _applied(name: str, given: Sequence[Any], loop: Sequence[DType]) -> Any:
    operands = list(given)
    function = _element_function(name, operands, loop)
    if any(isinstance(each, Tensor) for each in operands):
        return maps.elementwise(function, loop[-1], *operands)
    return number(loop[-1], *function(*operands).parts)


def _call_pair(ufunc: np.ufunc, /, *args: Any) -> tuple[Any, ...]:
    if len(args) != ufunc.nin:
        raise UnsupportedError(f"np.{ufunc.__name__} is not compiled with `out`.", "Assign its results.")
    operands = values.evaluated(tuple(map(arguments.as_operand, args)))
    loop = state.evaluate_now(_loop, ufunc, operands, None, "same_kind")
    return tuple(
        _applied(name, operands, (*loop[: ufunc.nin], result))
        for name, result in zip(_PAIRS[ufunc], loop[ufunc.nin :], strict=True)
    )


@takes_unions
def call(
    ufunc: np.ufunc,
    /,
    *args: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    if not ufunc.nin <= len(args) <= ufunc.nargs:
        state.fail(TypeError, f"{ufunc.__name__}() takes {ufunc.nin} operands, but {len(args)} were given")
    out = args[ufunc.nin] if len(args) > ufunc.nin else out
    dtype = None if dtype is None else arguments.as_dtype(dtype)
    operands = args[: ufunc.nin]
    if any(isinstance(each, values.Union) for each in operands):
        operands = tuple(_without_unions(ufunc, operands, dtype, casting))
    return control.each_type(functools.partial(_call, ufunc, dtype, casting), operands, out, where)


def _call(
    ufunc: np.ufunc, dtype: DType | None, casting: str, given: Sequence[Any], out: Any, where: Any
) -> Any:
    if values.is_constant(given) and out is None and all(map(kind_of, given)):
        return state.evaluate_now(ufunc, *given, dtype=dtype, casting=casting)
    operands = [arguments.as_operand(each) for each in given]
    loop = state.evaluate_now(_loop, ufunc, operands, dtype, casting)
    name = ufunc.__name__
    if (
        ufunc is np.power
        and loop[0].char in "fd"
        and [isinstance(x, Tensor) for x in operands] == [True, False]
    ):
        name = "power_or_root"
    if ufunc is np.reciprocal and loop[0].kind == "c" and installed.COMPLEX_ZERO_INVERTS_TO_INFINITY:
        name = "reciprocal_or_infinity"
    is_ours = arithmetic.supports(name, loop[0]) and not ufunc_loops.is_faster(ufunc, operands, loop)
    result = None if is_ours else ufunc_loops.apply(ufunc, operands, loop)
    if result is None:
        result = _applied(name, operands, loop)
    mask = arguments.as_mask(where)
    if out is None and mask is None:
        return result
    if out is None:
        raise UnsupportedError("`where` without `out` leaves elements uninitialized.", "Pass `out` too.")
    target = outputs.as_output(out, loop[-1], casting)
    if isinstance(result, Tensor) and result.ndim > target.ndim:
        state.fail(ValueError, "non-broadcastable output operand doesn't match the broadcast shape")
    maps.assign(target, result if isinstance(result, Tensor) else as_scalar(result), mask)
    return target


def outer(ufunc: np.ufunc, a: Any, b: Any, /, *, out: Any = None, dtype: Any = None) -> Any:
    if ufunc.nin != 2 or ufunc.nout != 1 or ufunc.signature:
        raise UnsupportedError(f"np.{ufunc.__name__}.outer is not compiled.", "Broadcast the operands.")
    if installed.OUTER_KEEPS_NUMBERS_WEAK and (kind_of(a) or kind_of(b)):
        return call(ufunc, a, b, out=out, dtype=dtype)
    left, right = arguments.as_array(a), arguments.as_tensor(b)
    for _ in range(right.ndim):
        left = views.insert_axis(left, left.ndim)
    return call(ufunc, left, right, out=out, dtype=dtype)


UFUNC_METHODS["outer"] = outer


def power_operator(base: Any, exponent: Any, out: Any = None) -> Any:
    """`base ** exponent`, which for arrays takes some constant exponents to other ufuncs."""
    if isinstance(base, Tensor) and base.dtype == BOOL and kind_of(exponent) == PY_INT:
        exponent = arguments.constant_of(exponent, "power of an array of bools")
    if isinstance(base, Tensor) and type(exponent) in (int, float):
        inexact = base.dtype.kind in "fc"
        if exponent == 2 and type(exponent) is int:
            return call(np.square, base, out=out)
        if exponent == -1 and type(exponent) is int and inexact:
            return call(np.reciprocal, base, out=out)
        if exponent == 0.5 and inexact:
            return call(np.sqrt, base, out=out)
    return call(np.power, base, exponent, out=out)


for _name in arithmetic.NAMES:
    if isinstance(_ufunc := getattr(np, _name, None), np.ufunc):
        FUNCTIONS[_ufunc] = takes_unions(functools.partial(call, _ufunc))
for _ufunc in _PAIRS:
    FUNCTIONS[_ufunc] = functools.partial(_call_pair, _ufunc)
