"""Sums of products over labelled axes: matrix products, and all that einsum can say."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docc._core import Expr
from docc._staging.ops import arithmetic, blocks, contraction_order, extremes, maps, reduce, views
from docc._staging.ops.contraction_order import Labels
from docc._staging.trace import state
from docc._staging.trace.array import Array, Position, Tensor, allocate, fill, is_one, positions
from docc._staging.trace.scalar import BOOL, FLOAT32, DType, Scalar, convert

# Rows that are known to be this short are better unrolled, and kept in registers.
_SHORT_ROW = 8


class Term(NamedTuple):
    """An operand with a different label for each axis. Axes of one label have one extent."""

    tensor: Tensor
    labels: Labels


def contract(terms: Sequence[Term], output: Labels, dtype: DType) -> Tensor:
    """The product of the terms, summed over the labels that are not in `output`."""
    work = FLOAT32 if dtype == np.float16 else dtype
    terms = [Term(maps.as_dtype(maps.as_dtype(tensor, dtype), work), labels) for tensor, labels in terms]
    extents = {label: n for term in terms for label, n in zip(term.labels, term.tensor.shape, strict=True)}
    while len(terms) > 1:
        operands = [term.labels for term in terms]
        pair = contraction_order.first_pair(operands, output, extents)
        labels = contraction_order.left_over(operands, pair, output)
        product = Term(_pair(terms[pair[0]], terms[pair[1]], labels), labels)
        terms = [*(term for k, term in enumerate(terms) if k not in pair), product]
    return maps.as_dtype(_aligned(_summed(terms[0], output), output), dtype)


def _summed(term: Term, kept: Labels) -> Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in kept]
    if not axes:
        return term
    # BLAS does not add in pairs either. One long dot product in single precision shows that most.
    pairwise = len(axes) == len(term.labels) and term.tensor.dtype.char in "fF"
    total = reduce.drop_axes(reduce.reduce("add", term.tensor, axes, pairwise=pairwise), axes)
    return Term(total, [label for label in term.labels if label in kept])


def _aligned(term: Term, labels: Labels) -> Tensor:
    """The term with one axis for each of `labels`, of extent 1 where it has none."""
    if list(term.labels) == list(labels):
        return term.tensor
    array = views.transpose(
        term.tensor.materialize(), [term.labels.index(x) for x in labels if x in term.labels]
    )
    for axis, label in enumerate(labels):
        if label not in term.labels:
            array = views.insert_axis(array, axis)
    return array


def _pair(a: Term, b: Term, output: Labels) -> Tensor:
    a, b = _summed(a, [*output, *b.labels]), _summed(b, [*output, *a.labels])
    extents = {label: n for term in (b, a) for label, n in zip(term.labels, term.tensor.shape, strict=True)}
    long = [label for label, n in extents.items() if not is_one(n)]
    rows = [label for label in output if label in long and label not in b.labels]
    columns = [label for label in output if label in long and label not in a.labels]
    inner = [label for label in a.labels if label not in output]
    labels, dtype = [*output, *inner], a.tensor.dtype
    left, right = _aligned(a, labels), _aligned(b, labels)
    sums = [label for label in inner if label in long]
    on_cpu = not state.active().on_gpu
    if dtype == BOOL and on_cpu and len(sums) == 1 and columns and columns[-1] == output[-1]:
        return _any_of_rows(
            left, right, [extents[label] for label in labels], len(output), labels.index(sums[0])
        )
    if (
        dtype.kind == "c"
        and on_cpu
        and sums
        and columns == list(output)
        and not rows
        and _has_plain_rows(b, output)
    ):
        return _complex_rows(a, b, output)
    if not (rows and columns and sums):
        if dtype == BOOL:
            left, right = left.materialize(), right.materialize()
        products = maps.elementwise(
            lambda x, y: arithmetic.apply("multiply", dtype, x, y), dtype, left, right
        )
        axes = range(len(output), len(labels))
        if dtype == BOOL and (found := extremes.any_is(True, products, axes)) is not None:
            return reduce.drop_axes(found, axes)
        return _summed(Term(products, labels), output).tensor
    result = allocate(dtype, [extents[label] for label in output])
    fill(result, lambda _: convert(0, dtype))
    core = [rows[-1], sums[-1], columns[-1]]
    order = [labels.index(label) for label in (*(x for x in labels if x not in core), *core)]
    operands = (_aligned(Term(result, output), labels).materialize(), left.materialize(), right.materialize())
    shape = [extents[label] for label in labels]
    if dtype.kind != "c":
        _accumulate(*operands, shape, order, negate=False)
        return result
    if shape[order[-1]].bounds[1] > _SHORT_ROW and columns[-1] == output[-1]:
        total, x, y = operands
        if not state.prove(y.strides[order[-1]].eq(y.width)):
            y = views.copy(y, order)
        _accumulate_rows(total, x, y, shape, order)
        return result
    for i, j in itertools.product(range(2), repeat=2):
        total, x, y = (views.component(array, k) for array, k in zip(operands, (i ^ j, i, j), strict=True))
        _accumulate(total, x, y, shape, order, negate=bool(i & j))
    return result


def _any_of_rows(a: Tensor, b: Tensor, shape: Sequence[Expr], ndim: int, depth: int) -> Array:
    """A product of bools. A row of it joins the rows of `b` that `a` picks, until it is all true.

    The first `ndim` axes are the result's, and `depth` is the one other axis that is longer than 1.
    """
    a, b, last = a.materialize(), b.materialize(), ndim - 1
    result = maps.constant(convert(False, BOOL), shape[:ndim]).materialize()
    with (
        positions(shape, range(last)) as row,
        blocks.scope() as end,
        positions(shape, [depth], row) as step,
        state.when(a.element(step).real),
    ):
        is_full = state.cell("bool", "full", True)
        with positions(shape, [last], step) as position:
            joined = state.let(result.element(position[:ndim]).real | b.element(position).real)
            result.store(position[:ndim], Scalar(BOOL, joined))
            state.builder().store(is_full, (), joined, "and")
        with state.when(is_full.load()):
            end()
    return result


def _has_plain_rows(term: Term, output: Labels) -> bool:
    """Whether the result has one axis, along which the term's elements are stored side by side."""
    array = term.tensor
    if len(output) != 1 or not isinstance(array, Array):
        return False
    return state.prove(array.strides[term.labels.index(output[0])].eq(array.width))


def _complex_rows(a: Term, b: Term, output: Labels) -> Tensor:
    """`a.real @ b + 1j * (a.imag @ b)`, as two real products over whole rows, which share their pass."""
    dtype, axis = a.tensor.dtype, b.labels.index(output[0])
    factors, rows = a.tensor.materialize(), Term(views.interleaved(b.tensor.materialize(), axis), b.labels)
    p, q = (_pair(Term(views.component(factors, k), a.labels), rows, output).materialize() for k in (0, 1))

    def element(at: Position) -> Scalar:
        (pr, pi), (qr, qi) = ([each.element([2 * at[0] + k]).real for k in (0, 1)] for each in (p, q))
        return Scalar(dtype, pr - qi, pi + qr)

    result = allocate(dtype, [b.tensor.shape[axis]])
    fill(result, element)
    return result


def _accumulate_rows(c: Array, a: Array, b: Array, shape: Sequence[Expr], order: Sequence[int]) -> None:
    """`c = i * (a.imag * b) + a.real * b` for a `c` of zeros: two real products over whole rows."""
    axis = order[-1]
    total, rows = views.interleaved(c, axis), views.interleaved(b, axis)
    shape = [2 * n if k == axis else n for k, n in enumerate(shape)]
    _accumulate(total, views.component(a, 1), rows, shape, order, negate=False)
    fill(c, lambda at: Scalar(c.dtype, 0.0 - c.element(at).imag, c.element(at).real))
    _accumulate(total, views.component(a, 0), rows, shape, order, negate=False)


def _accumulate(
    c: Array, a: Array, b: Array, shape: Sequence[Expr], order: Sequence[int], *, negate: bool
) -> None:
    """`c += a * b` over all of `shape`. The last three axes of `order` are a matrix product."""
    position = list(shape)
    with contextlib.ExitStack() as loops:
        for axis in order:
            position[axis] = loops.enter_context(state.loop(0, shape[axis], is_product=axis == order[-3]))
        term = arithmetic.apply("multiply", c.dtype, a.element(position), b.element(position))
        reduce.update(c, position, "add", arithmetic.apply("negative", c.dtype, term) if negate else term)
