"""Whether two NaNs are one object. `in`, and `==` of sequences, find a NaN only by its identity."""

import cmath
import functools
from collections.abc import Sequence
from typing import Any, cast

from docc._core import Expr
from docc._errors import UNKNOWN_NAN
from docc._staging.trace import control, state
from docc._staging.trace.scalar import Scalar, as_scalar, kind_of, newly_made
from docc.python._frames.frame import active_inputs
from docc.python._host import effects, nans


def folded(result: Any, operands: Sequence[Any]) -> Any:
    """What an operation on constants has given. In a loop, Python makes a new NaN in each iteration."""
    is_nan = kind_of(result) is not None and result != result
    if is_nan and state.active().loop_depth and not any(result is each for each in operands):
        return newly_made(as_scalar(result))
    return result


def _same_nan(is_reached: Expr, left: Any, right: Any) -> bool:
    kind, pair = kind_of(left), (left, right)
    if kind is None or kind != kind_of(right) or kind.dtype.kind not in "fc":
        return False
    if not all(isinstance(each, Scalar) or cmath.isnan(each) for each in pair):
        return False
    origins = [each.origin for each in pair if isinstance(each, Scalar)]
    if not origins:
        return left is right
    if None in origins:
        effects.require_or_start_over(~(is_reached & nans.is_in(left) & nans.is_in(right)), UNKNOWN_NAN)
        return False
    if not all(isinstance(each, int) for each in origins):
        return len(origins) == 2 and origins[0] is origins[1]
    inputs = active_inputs()
    first, second = (each.origin if isinstance(each, Scalar) else inputs.position_of(each) for each in pair)
    return inputs.are_one_nan(cast(int, first), cast(int, second))


def same_nan(left: Any, right: Any, is_reached: Expr) -> Expr:
    """`left is right` for two numbers, wherever that adds to `left == right`."""
    return as_scalar(control.each_type(functools.partial(_same_nan, is_reached), left, right)).real
