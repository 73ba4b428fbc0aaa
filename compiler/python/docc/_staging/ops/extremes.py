"""Reductions that search: where the extremum is, and whether any element is true.

On a CPU they stop early along the axis that is last in memory.
"""

from collections.abc import Collection, Sequence

from docc import _core
from docc._core import Expr
from docc._staging.ops import arithmetic, blocks, maps, reduce, views
from docc._staging.trace import state
from docc._staging.trace.array import ONE, ZERO, Array, Position, Tensor, allocate, is_one, positions
from docc._staging.trace.scalar import BOOL, INT64, Scalar, convert

# Long enough to hide the cost of combining the lanes, and short enough to stay in the first cache.
_BLOCK_BYTES = 4096
# Up to this length, whole passes are quicker than a search whose end the CPU cannot predict. The second of
# two passes has 64-bit lanes, and so holds out longer for floats and wide integers.
_SHORT, _SHORT_IF_WIDE = 32, 256
# Where a block is slow to load or to compute, this many elements are first tested one by one.
_PROBED = 12


def _split(source: Tensor, axes: Collection[int]) -> tuple[list[int], list[int]] | None:
    """The other axes and the reduced ones, if the latter come last in memory and may be long."""
    order = [axis for axis in source.full_order() if not is_one(source.shape[axis])]
    outer, inner = [axis for axis in order if axis not in axes], [axis for axis in order if axis in axes]
    suits = inner and order == outer + inner and source.shape[inner[-1]].bounds[1] > _SHORT
    return (outer, inner) if suits and not state.active().on_gpu else None


def _line(source: Array, position: Position, axis: int) -> Array:
    start = [ZERO if k == axis else at for k, at in enumerate(position)]
    return source.view([source.shape[axis]], [source.steps[axis]], start)


def _kept(source: Tensor, axes: Collection[int]) -> Sequence[Expr]:
    return [ONE if axis in axes else n for axis, n in enumerate(source.shape)]


def any_is(truth: bool, source: Tensor, axes: Collection[int]) -> Tensor | None:
    """Whether the truth value of any element along `axes` is `truth`. Keeps the axes.

    None if a plain reduction does as well. Computing an element must not be able to fail.
    """
    if (split := _split(source, axes)) is None:
        return None
    outer, inner = split
    source.use()

    def is_it(position: Position, k: Expr) -> Expr:
        at = [k if axis == inner[-1] else each for axis, each in enumerate(position)]
        return convert(source.element(at), BOOL).real.eq(truth)

    is_plain = isinstance(source, Array) and state.prove(source.strides[inner[-1]].eq(source.width))
    result = allocate(BOOL, _kept(source, axes), source.full_order())
    with positions(source.shape, outer) as position:
        found = state.cell("bool", "found", True)
        with blocks.scope() as end:
            if not is_plain:
                first = state.minimum(source.shape[inner[-1]], _PROBED)
                with state.when(source.size > 0), state.loop(0, first) as k, state.when(is_it(position, k)):
                    end()
            with positions(source.shape, inner[:-1], position) as deeper:
                blocks.on_any(lambda k: is_it(deeper, k), source.shape[inner[-1]], end)
            state.builder().store(found, (), False)
        result.store(position, Scalar(BOOL, found.load()))
    return result


def _matches(x: Scalar, best: Scalar) -> Scalar:
    x = x.fixed()
    is_nan = arithmetic.apply("isnan", BOOL, x).real
    return Scalar(BOOL, arithmetic.apply("equal", BOOL, x, best).real | is_nan)


def _in_two_passes(name: str, source: Array, axes: Collection[int]) -> Tensor:
    """Unlike one pass, both run in vectors and on threads."""
    return reduce.first_where(
        maps.elementwise(_matches, BOOL, source, reduce.reduce(name, source, axes)),
        axes,
        source.dtype.itemsize,
    )


def _extremum(name: str, line: Array, start: Expr, length: Expr) -> Scalar:
    total = reduce.Accumulator(name, reduce.neutral(name, line.dtype) or line.element([start]))
    with state.loop(0, length) as k:
        total.add(line.element([start + k]))
    return total.value()


def _by_blocks(name: str, line: Array) -> Expr:
    """One pass finds the extremum of each block. Only the block with the best one is read again."""
    length, size = line.shape[0], _BLOCK_BYTES // line.dtype.itemsize
    tops = allocate(line.dtype, [state.let(blocks.count(length, size), "blocks")], name="tops")
    with state.loop(0, tops.shape[0], "block") as block:
        tops.store([block], _extremum(name, line, block * size, blocks.extent(length, size, block)))
    best = _extremum(name, tops, ZERO, tops.shape[0])
    block = blocks.first(lambda k: _matches(tops.element([k]), best).real, ZERO, tops.shape[0])
    return blocks.first(
        lambda k: _matches(line.element([k]), best).real, block * size, blocks.extent(length, size, block)
    )


def _one_by_one(name: str, line: Array) -> Expr:
    """For complex numbers, whose extrema have no vector form. The real part alone rules out most."""
    out, place = state.builder(), state.cell("index", "place", 0)
    real = state.cell(line.storage.buffer.type, "best", line.element([ZERO]).real)
    is_better = "less" if name == "minimum" else "greater"
    with blocks.scope() as end, state.loop(0, line.shape[0]) as k:
        x = line.element([k]).fixed()
        is_worse = real.load() < x.real if name == "minimum" else x.real < real.load()
        with state.when(~is_worse | x.imag.ne(x.imag)):
            with state.when(arithmetic.apply("isnan", BOOL, x).real):
                out.store(place, (), k)
                end()
            with state.when(arithmetic.apply(is_better, BOOL, x, line.element([place.load()])).real):
                out.store(place, (), k)
                out.store(real, (), x.real)
    return place.load()


def _along(name: str, line: Array) -> Expr:
    length = line.shape[0]
    if line.dtype == BOOL:
        return blocks.first(lambda k: line.element([k]).real.eq(name == "maximum"), ZERO, length)
    if line.dtype.kind == "c":
        return _one_by_one(name, line)
    place, short = state.cell("index", "place"), _SHORT_IF_WIDE if line.dtype.itemsize >= 4 else _SHORT
    with state.when(length <= short):
        found = _in_two_passes(name, line, [0]).element([ZERO]).real
        state.builder().store(place, (), _core.cast("index", found))
    with state.when(length > short):
        state.builder().store(place, (), _by_blocks(name, line))
    return place.load()


def position_of(name: str, source: Array, axes: Collection[int]) -> Tensor:
    """Where along `axes`, counted in C order, the first "minimum" or "maximum" is, or the first NaN.

    Keeps the axes, along which there must be elements.
    """
    if 1 < len(axes) == source.ndim and state.prove(source.contiguous(range(source.ndim))):
        flat = position_of(name, views.flattened(source), [0]).materialize()
        return flat.view([ONE] * source.ndim, [()] * source.ndim)
    split = _split(source, axes)
    if split is None or len(split[1]) > 1 or source.dtype.char == "e":
        return _in_two_passes(name, source, axes)
    outer, (axis,) = split
    result = allocate(INT64, _kept(source, axes), source.full_order())
    with positions(source.shape, outer) as position:
        found = _along(name, _line(source, position, axis))
        result.store(position, Scalar(INT64, _core.cast("i64", found)))
    return result
