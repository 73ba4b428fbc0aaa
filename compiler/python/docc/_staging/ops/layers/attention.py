"""Scaled dot-product attention, a block of queries at a time, so that the scores stay in the cache."""

import math

from docc import _core
from docc._core import Expr, op
from docc._staging.ops import maps, views
from docc._staging.ops.layers import products
from docc._staging.ops.layers.tasks import Emit, Span, ceil_div, span, tasks, typical
from docc._staging.trace import state
from docc._staging.trace.array import ZERO, Array, Position, Tensor, allocate, fill, positions
from docc._staging.trace.scalar import Scalar, convert, ir_type

_SCORES_AT_ONCE = 64 << 10
_MIN_QUERIES, _MAX_QUERIES, _MAX_CAUSAL_QUERIES = 48, 240, 66
# Below these the exponential is subnormal, which is slow, and nothing beside the largest one's 1.
_LEAST_EXPONENT = {"f32": -87.0, "f64": -708.0}


def _weight(exponent: Expr) -> Expr:
    exponent, least = state.let(exponent), _LEAST_EXPONENT[exponent.type]
    return state.select(exponent < least, 0.0, op("exp", op("pickmax", exponent, least)))


def _most_queries(keys: Expr, causal: bool) -> int:
    return min(
        max(_SCORES_AT_ONCE // typical(keys), _MIN_QUERIES), _MAX_CAUSAL_QUERIES if causal else _MAX_QUERIES
    )


def _seen(rows: Span, keys: Expr, causal: bool) -> Span:
    return Span(
        ZERO, state.let(state.minimum(keys, rows.first + rows.length), "seen") if causal else keys, keys
    )


def _score(product: Scalar, scale: Expr, bias: Tensor | None, at: Position, causal: bool) -> Expr:
    score = product.real * _core.cast(product.real.type, scale)
    if bias is not None:
        score += convert(bias.element(at), product.dtype).real
    if causal:
        score = state.select(_core.cast("i32", at[3]) <= _core.cast("i32", at[2]), score, -math.inf)
    return state.let(score, "score")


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
    size = products.Grid.choose(length, _most_queries(keys, causal), batches * heads, costly_rows=False).rows
    work = state.product([*query.shape, keys])
    with tasks([batches, heads, ceil_div(length, size)], work) as (batch, head, block):
        rows, shared = span(block, size, length), [batch, head // (heads // key.shape[1])]
        seen = _seen(rows, keys, causal)
        scores = products.scratch(dtype, rows, seen, name="scores")
        queries = products.part(products.at(query, [batch, head]), 0, rows)
        products.multiply(
            scores, queries, views.transpose(products.part(products.at(key, shared), 0, seen), [1, 0])
        )
        factors = products.scratch(dtype, rows, name="factors")
        with positions(scores.shape, [0]) as (i, _):
            row, top = rows.first + i, state.cell(name, "top", -math.inf)
            with state.loop(0, seen.length, "j") as j:
                score = _score(scores.element([i, j]), scale, bias, [batch, head, row, j], causal)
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


def gradients(
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    out: Tensor,
    log_totals: Tensor,
    bias: Tensor | None,
    scale: Expr,
    *,
    causal: bool,
) -> list[Array]:
    """Those of the query, the key and the value, from that of `out`. The weights are computed again."""
    dtype = products.sum_dtype(query.dtype)
    gradient, query, key, value, out, log_totals = (
        maps.as_dtype(each, dtype).materialize() for each in (gradient, query, key, value, out, log_totals)
    )
    (batches, heads, length, _), (_, groups, keys, _) = query.shape, key.shape
    bias = None if bias is None else maps.broadcast_to(bias.materialize(), [batches, heads, length, keys])
    results = [allocate(dtype, each.shape, name="gradient") for each in (query, key, value)]
    size, factor = state.minimum(length, _most_queries(keys, causal)), _core.cast(ir_type(dtype), scale)
    with tasks([batches, groups], state.product([*query.shape, keys])) as shared:
        for each in results[1:]:
            fill(products.at(each, shared), lambda _: convert(0, dtype))
        with positions([heads // groups, ceil_div(length, size)], [0, 1]) as (member, block):
            own, rows = [shared[0], shared[1] * (heads // groups) + member], span(block, size, length)
            seen = _seen(rows, keys, causal)
            g, q, o, dq = (
                products.part(products.at(x, own), 0, rows) for x in (gradient, query, out, results[0])
            )
            k, v, dk, dv = (
                products.part(products.at(x, shared), 0, seen) for x in (key, value, *results[1:])
            )
            weights, slopes = (
                products.scratch(dtype, rows, seen, name=name) for name in ("weights", "slopes")
            )
            products.multiply(weights, q, views.transpose(k, [1, 0]))
            products.multiply(slopes, g, views.transpose(v, [1, 0]))
            with positions(weights.shape, [0]) as (i, _):
                row, mean = [*own, rows.first + i], state.cell(ir_type(dtype), "mean", 0)
                with state.loop(0, g.shape[1], "j") as j:
                    state.builder().store(mean, (), g.element([i, j]).real * o.element([i, j]).real, "add")
                with state.loop(0, seen.length, "j") as j:
                    score = _score(weights.element([i, j]), scale, bias, [*row, j], causal)
                    weight = state.let(_weight(score - log_totals.element(row).real), "weight")
                    weights.store([i, j], Scalar(dtype, weight))
                    slopes.store(
                        [i, j], Scalar(dtype, weight * (slopes.element([i, j]).real - mean.load()) * factor)
                    )
            products.multiply(dq, slopes, k)
            products.multiply(dk, views.transpose(slopes, [1, 0]), q, accumulate=True)
            products.multiply(dv, views.transpose(weights, [1, 0]), g, accumulate=True)
    return results
