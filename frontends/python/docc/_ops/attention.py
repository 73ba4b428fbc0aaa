"""Scaled dot-product attention, a block of queries at a time, so that the scores stay in the cache."""

import math

from docc import _core
from docc._core import Expr, op
from docc._ops import maps, products, views
from docc._ops.tasks import Emit, Span, ceil_div, span, tasks, typical
from docc._trace import state
from docc._trace.array import ZERO, Array, Tensor, positions
from docc._trace.scalar import Scalar, convert, ir_type

_SCORES_AT_ONCE = 64 << 10
_MIN_QUERIES, _MAX_QUERIES, _MAX_CAUSAL_QUERIES = 48, 240, 66
# Below these the exponential is subnormal, which is slow, and nothing beside the largest one's 1.
_LEAST_EXPONENT = {"f32": -87.0, "f64": -708.0}


def _weight(exponent: Expr) -> Expr:
    exponent, least = state.let(exponent), _LEAST_EXPONENT[exponent.type]
    return state.select(exponent < least, 0.0, op("exp", op("pickmax", exponent, least)))


def attend(
    query: Array,
    key: Array,
    value: Array,
    bias: Tensor | None,
    scale: Expr,
    log_totals: Array,
    emit: Emit,
    *,
    causal: bool,
) -> None:
    """Emits `softmax(query @ key.T * scale + bias) @ value`, for operands of `[batch, head, place, feature]`.

    Neighbouring heads of the query may share one of the key and the value. A query that sees no key
    gives zeros. `log_totals` gets the logarithm of each softmax's denominator.
    """
    dtype = products.sum_dtype(query.dtype)
    name = ir_type(dtype)
    query, key, value = (maps.as_dtype(each, dtype).materialize() for each in (query, key, value))
    (batches, heads, length, _), keys = query.shape, key.shape[2]
    bias = None if bias is None else maps.broadcast_to(bias, [batches, heads, length, keys])
    most = min(
        max(_SCORES_AT_ONCE // typical(keys), _MIN_QUERIES), _MAX_CAUSAL_QUERIES if causal else _MAX_QUERIES
    )
    size = products.Grid.choose(length, most, batches * heads, costly_rows=False).rows
    work = state.product([*query.shape, keys])
    with tasks([batches, heads, ceil_div(length, size)], work) as (batch, head, block):
        rows, shared = span(block, size, length), [batch, head // (heads // key.shape[1])]
        seen = Span(
            ZERO, state.let(state.minimum(keys, rows.first + rows.length), "seen") if causal else keys, keys
        )
        scores = products.scratch(dtype, rows, seen, name="scores")
        queries = products.part(products.at(query, [batch, head]), 0, rows)
        products.multiply(
            scores, queries, views.transpose(products.part(products.at(key, shared), 0, seen), [1, 0])
        )
        factors = products.scratch(dtype, rows, name="factors")
        with positions(scores.shape, [0]) as (i, _):
            row, top = rows.first + i, state.cell(name, "top", -math.inf)
            with state.loop(0, seen.length, "j") as j:
                score = scores.element([i, j]).real * _core.cast(name, scale)
                if bias is not None:
                    score += convert(bias.element([batch, head, row, j]), dtype).real
                if causal:
                    score = state.select(_core.cast("i32", j) <= _core.cast("i32", row), score, -math.inf)
                score = state.let(score, "score")
                scores.store([i, j], Scalar(dtype, score))
                state.builder().store(top, (), score, "max")
            shift = state.let(state.select(top.load().eq(-math.inf), 0.0, top.load()), "shift")
            total = state.cell(name, "total", 0)
            with state.loop(0, seen.length, "j") as j:
                weight = state.let(_weight(scores.element([i, j]).real - shift), "weight")
                scores.store([i, j], Scalar(dtype, weight))
                state.builder().store(total, (), weight, "add")
            divisor = state.let(state.select(total.load().eq(0), 1.0, total.load()), "divisor")
            factors.store([i], Scalar(dtype, 1.0 / divisor))
            log_totals.store(
                [batch, head, row], convert(Scalar(dtype, shift + op("log", divisor)), log_totals.dtype)
            )
        mixed = products.scratch(dtype, rows, products.whole(value.shape[3]), name="mixed")
        products.multiply(mixed, scores, products.part(products.at(value, shared), 0, seen))
        with positions(mixed.shape, [0, 1]) as (i, j):
            emit(
                [batch, head, rows.first + i, j],
                Scalar(dtype, mixed.element([i, j]).real * factors.element([i]).real),
            )
