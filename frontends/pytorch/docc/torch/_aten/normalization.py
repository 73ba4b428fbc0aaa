"""Softmax and layer norm. They are frequent, and decomposing them would slow the tracing."""

import math
from collections.abc import Sequence
from typing import Any

from docc._core import op
from docc._staging.ops import maps, reduce
from docc._staging.trace.array import Tensor
from docc._staging.trace.state import select
from docc.torch._aten.reductions import axes_of, delivered, mapped, moments, total, widened
from docc.torch._aten.registry import Result, aten, is_real, lowers, number


def _has_floats(x: Any, *_: Any) -> bool:
    return is_real(x)


def _shifted(source: Tensor, axes: Sequence[int]) -> Tensor:
    x = widened(source.materialize())
    return mapped(lambda a, top: a - top, x, reduce.reduce("maximum", x, axes))


@lowers(aten._softmax.default, accepts=_has_floats)
def _softmax(result: Result, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    axes = axes_of(x, dim)
    weights = mapped(lambda a: op("exp", a), _shifted(x, axes)).materialize()
    return mapped(lambda a, scale: a * scale, weights, mapped(lambda s: 1.0 / s, total(weights, axes)))


@lowers(aten._log_softmax.default, accepts=_has_floats)
def _log_softmax(result: Result, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    axes = axes_of(x, dim)
    shifted = _shifted(x, axes)
    logarithm = mapped(lambda s: op("log", s), total(mapped(lambda a: op("exp", a), shifted), axes))
    return mapped(lambda a, b: a - b, shifted, logarithm)


@lowers(aten.native_layer_norm.default, accepts=_has_floats)
def _layer_norm(
    results: Sequence[Result],
    source: Tensor,
    shape: Sequence[Any],
    weight: Tensor | None,
    bias: Tensor | None,
    eps: Any,
) -> list[Tensor]:
    x = source.materialize()
    variance, mean = moments(x, range(x.ndim - len(shape), x.ndim), 0)
    # A variance that has overflowed would turn the row into zeros, and so hide the overflow.
    variance = mapped(lambda v: select(v < math.inf, v + number(eps, mean.dtype).real, math.nan), variance)
    scale = mapped(lambda v: 1.0 / op("sqrt", v), variance).materialize()
    y = mapped(lambda a, m, s: (a - m) * s, widened(x), mean, scale)
    if weight is not None:
        y = mapped(lambda a, w: a * w, y, maps.as_dtype(weight, y.dtype))
    if bias is not None:
        y = mapped(lambda a, b: a + b, y, maps.as_dtype(bias, y.dtype))
    return [y, delivered(results[1], mean), delivered(results[2], scale)]
