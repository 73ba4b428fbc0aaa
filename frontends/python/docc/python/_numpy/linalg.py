"""Products of vectors, matrices and tensors."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.ops import maps, views
from docc._staging.ops.contract import Term, contract
from docc._staging.ops.contraction_order import Labels
from docc._staging.trace import state
from docc._staging.trace.array import Tensor, common_order, is_one
from docc.python._numpy import arguments, outputs, shape_arguments, ufuncs
from docc.python._numpy.registry import lowers


def _require_aligned(a: Tensor, i: int, b: Tensor, j: int) -> None:
    maps.require_shapes(a.shape[i].eq(b.shape[j]), "shapes {} and {} are not aligned", a.shape, b.shape)


def _unified(terms: Sequence[Term]) -> list[Term]:
    """Broadcasts the axes that share a label to one extent."""
    labels = dict.fromkeys(label for term in terms for label in term.labels)
    extents = {
        label: maps.broadcast_shapes(
            [(t.tensor.shape[t.labels.index(label)],) for t in terms if label in t.labels]
        )[0]
        for label in labels
    }
    return [Term(maps.broadcast_to(tensor, [extents[x] for x in names]), names) for tensor, names in terms]


def _memory_order(terms: Sequence[Term], labels: Sequence[Hashable]) -> list[Hashable]:
    """The labels in the order in which the operands have them in memory."""
    orders = [[term.labels[axis] for axis in term.tensor.order()] for term in terms]
    numbered = [[labels.index(label) for label in order if label in labels] for order in orders]
    return [labels[k] for k in common_order(len(labels), numbered)]


def _product(
    terms: Sequence[Term], output: Labels, dtype: Any = None, layout: Labels | None = None
) -> Tensor:
    """`layout` has the labels of the output in their order in memory."""
    dtype = arguments.as_dtype(dtype, arguments.promoted(*(term.tensor for term in terms)))
    layout = output if layout is None else layout
    result = views.in_c_order(contract(_unified(terms), layout, dtype))
    return result if layout == output else views.transpose(result.materialize(), [*map(layout.index, output)])


@lowers(np.matmul, np.linalg.matmul)
def matmul(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a, b = arguments.as_tensor(x1), arguments.as_tensor(x2)
    if not a.ndim or not b.ndim:
        state.fail(ValueError, "matmul: Input operand does not have enough dimensions")
    rows, columns = ["row"][: a.ndim - 1], ["column"][: b.ndim - 1]
    out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if isinstance(out, Tensor) and out.ndim != max(a.ndim, b.ndim, 2) - 2 + len(rows + columns):
        # NumPy then takes other axes of the operands for the matrices'.
        arguments.refuse("A matrix product into an `out` with another number of dimensions")
    _require_aligned(a, -1, b, -min(b.ndim, 2))
    left, right = [*range(2 - a.ndim, 0), *rows, "inner"], [*range(2 - b.ndim, 0), "inner", *columns]
    terms, batch = [Term(a, left), Term(b, right)], range(2 - max(a.ndim, b.ndim), 0)
    if dtype is not None and not np.can_cast(
        arguments.promoted(a, b), arguments.as_dtype(dtype), "same_kind"
    ):
        state.fail(TypeError, f"Cannot cast the inputs of matmul to {dtype!r}")
    layout = [*_memory_order(terms, batch), *rows, *columns]
    result = _product(terms, [*batch, *rows, *columns], dtype, layout)
    if isinstance(out, Tensor) and batch:
        shape = (*out.shape[: len(batch)], *result.shape[len(batch) :])
        result = maps.stretch(result, shape, "matmul: a result of shape {} does not fit an output of {}")
    return outputs.deliver(result, out)


def _over_axes(a: Tensor, b: Tensor, first: Sequence[int], second: Sequence[int]) -> Tensor:
    left, right = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for i, j in zip(first, second, strict=True):
        _require_aligned(a, i, b, j)
        right[j] = left[i]
    output = [label for label in (*left, *right) if (label in left) != (label in right)]
    return _product([Term(a, left), Term(b, right)], output)


@lowers(np.dot, method="dot")
def dot(a: Any, b: Any, out: Any = None) -> Any:
    x, y = arguments.as_tensor(a), arguments.as_tensor(b)
    if not x.ndim or not y.ndim:
        if out is not None:
            arguments.refuse("np.dot of a number with `out`")
        product = arguments.as_tensor(ufuncs.call(np.multiply, x, y))
        is_blas = product.ndim <= 2 and product.dtype.char in "fdFD"
        return arguments.unwrap(views.in_c_order(product) if is_blas else product)
    result = _over_axes(x, y, [-1], [-min(y.ndim, 2)])
    if isinstance(out, Tensor):
        target = out.materialize()
        fits = target.contiguous(range(out.ndim)) if out.dtype == result.dtype else state.FALSE
        state.require(
            fits, ValueError, "output array is not acceptable (must be a C array of the right dtype)"
        )
    return outputs.deliver(result, out)


@lowers(np.inner)
def inner(a: Any, b: Any, /) -> Any:
    x, y = arguments.as_tensor(a), arguments.as_tensor(b)
    return arguments.unwrap(_over_axes(x, y, [-1], [-1])) if x.ndim and y.ndim else dot(x, y)


@lowers(np.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Tensor:
    x, y, axes = arguments.as_tensor(a), arguments.as_tensor(b), arguments.constant_of(axes, "axes argument")
    first, second = axes if isinstance(axes, tuple) else (tuple(range(-axes, 0)), tuple(range(axes)))
    first, second = shape_arguments.as_axes(first, x.ndim), shape_arguments.as_axes(second, y.ndim)
    if len(first) != len(second):
        state.fail(ValueError, "shape-mismatch for sum")
    return _over_axes(x, y, first, second)


@lowers(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> Any:
    x, y = (views.flattened(arguments.as_array(each)) for each in (a, b))
    return ufuncs.call(np.multiply, views.insert_axis(x, 1), y, out=out)


def _labels(text: str, ndim: int | None, dots: int = 0) -> list[Hashable]:
    """An ellipsis becomes negative numbers, so that those of all operands line up at the right."""
    before, ellipsis, after = text.partition("...")
    dots = dots if ndim is None else ndim - len(before + after)
    if not all(c.isascii() and c.isalpha() for c in before + after) or dots < 0 or (dots and not ellipsis):
        state.fail(ValueError, f"einstein sum subscripts '{text}' do not fit the operands")
    return [*before, *range(-dots, 0), *after]


def _diagonals(tensor: Tensor, labels: list[Hashable]) -> Term:
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            i = labels.index(label)
            j = labels.index(label, i + 1)
            _require_aligned(tensor, i, tensor, j)
            length = tensor.shape[j] if is_one(tensor.shape[j]) else tensor.shape[i]
            tensor = views.diagonal(tensor.materialize(), i, j, length)
            labels = [*(x for k, x in enumerate(labels) if k not in (i, j)), label]
    return Term(tensor, labels)


@lowers(np.einsum)
def einsum(
    subscripts: Any, /, *operands: Any, out: Any = None, dtype: Any = None, optimize: Any = False
) -> Any:
    """The order of the products is always our own choice, whatever `optimize` says."""
    if not isinstance(subscripts, str):
        raise UnsupportedError(
            "einsum is compiled only with a subscript string.", "Write np.einsum('ij,j->i', a, b)."
        )
    inputs, arrow, wanted = subscripts.replace(" ", "").partition("->")
    if len(inputs.split(",")) != len(operands):
        state.fail(ValueError, "the number of operands differs from that in the einstein sum subscripts")
    tensors = [arguments.as_tensor(each) for each in operands]
    labels = [_labels(text, each.ndim) for text, each in zip(inputs.split(","), tensors, strict=True)]
    every = [label for names in labels for label in names]
    if not arrow:
        wanted = "..." + "".join(sorted(x for x in every if isinstance(x, str) and every.count(x) == 1))
    output = _labels(wanted, None, len({label for label in every if isinstance(label, int)}))
    if len(set(output)) < len(output) or not set(output) <= set(every):
        state.fail(ValueError, "an output subscript of einstein sum is repeated, or is in no input")
    terms = [_diagonals(*pair) for pair in zip(tensors, labels, strict=True)]
    if len(terms) == 1 and set(output) == set(every) and out is None:
        array, names = terms[0].tensor.materialize(), terms[0].labels
        return arguments.unwrap(views.transpose(array, [*map(names.index, output)]))
    if dtype is None and isinstance(out, Tensor):
        dtype = arguments.promoted(*tensors, out)
    if dtype is not None and not all(np.can_cast(each.dtype, arguments.as_dtype(dtype)) for each in tensors):
        state.fail(TypeError, f"An operand of einsum cannot be cast safely to {dtype!r}")
    summed = sorted((label for label in dict.fromkeys(every) if label not in output), key=str)
    layout = [label for label in _memory_order(terms, [*output, *summed]) if label in output]
    return outputs.deliver(_product(terms, output, dtype, layout), out, "safe")
