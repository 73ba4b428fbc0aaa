"""Element-wise work: broadcasting, mapping and assignment."""

from collections.abc import Callable, Sequence

from docc._core import Expr
from docc._staging.ops import views
from docc._staging.trace import state
from docc._staging.trace.array import (
    ONE,
    Array,
    Lazy,
    Position,
    Shape,
    Storage,
    Tensor,
    common_order,
    is_one,
    positions,
)
from docc._staging.trace.scalar import DType, Scalar, convert

_MAX_DETAILS = 6


def require_shapes(condition: Expr, message: str, *shapes: Sequence[Expr]) -> None:
    """Raises ValueError unless `condition` holds. Each `{}` in the message shows one of the shapes."""
    budget = iter(range(_MAX_DETAILS))
    details: list[Expr] = []

    def show(extent: Expr) -> str:
        if extent.constant is not None:
            return str(extent.constant)
        if next(budget, None) is None:
            return "?"
        details.append(extent)
        return "{}"

    texts = ["(" + ",".join(map(show, shape)) + ("," if len(shape) == 1 else "") + ")" for shape in shapes]
    state.require(condition, ValueError, message.format(*texts), *details)


def same_shape(first: Sequence[Expr], second: Sequence[Expr]) -> Expr:
    same = state.TRUE if len(first) == len(second) else state.FALSE
    for n, m in zip(first, second, strict=False):
        same &= n.eq(m)
    return same


def broadcast_shapes(shapes: Sequence[Shape]) -> Shape:
    ndim = max(map(len, shapes), default=0)
    result = [ONE] * ndim
    message = "operands could not be broadcast together with shapes" + " {}" * len(shapes)
    for shape in shapes:
        for axis, extent in enumerate(shape, ndim - len(shape)):
            known = result[axis]
            if is_one(extent):
                continue
            if is_one(known) or state.speculate(known.eq(extent)):
                result[axis] = extent if is_one(known) or extent.constant is not None else known
                continue
            require_shapes(known.eq(extent) | known.eq(1) | extent.eq(1), message, *shapes)
            result[axis] = state.let(state.select(state.decide(known.eq(1)), extent, known), "n")
    return tuple(result)


def broadcast_to(source: Tensor, shape: Sequence[Expr]) -> Tensor:
    """Repeats elements to fill `shape`, which the source must fit. An expression is computed only once."""
    extra = len(shape) - source.ndim
    pairs = list(zip(source.shape, shape[extra:], strict=True))
    equal = [
        state.TRUE if n.same(m) else state.FALSE if is_one(n) else state.decide(n.eq(m)) for n, m in pairs
    ]
    if not extra and all(each.constant is True for each in equal):
        return source
    array = source.materialize()
    steps = [
        views.scaled(moves, state.select(same, 1, 0)) for moves, same in zip(array.steps, equal, strict=True)
    ]
    return array.view(shape, [()] * extra + steps)


def stretch(source: Tensor, shape: Sequence[Expr], message: str) -> Tensor:
    """`broadcast_to` with a check, whose message shows the source's shape and then the wanted one."""
    original = source.shape
    while source.ndim > len(shape):
        require_shapes(source.shape[0].eq(1), message, original, shape)
        source = views.take(source.materialize(), 0, state.index(0))
    for n, m in zip(source.shape[::-1], shape[::-1], strict=False):
        if not is_one(n) and not state.speculate(n.eq(m)):
            require_shapes(n.eq(m) | n.eq(1), message, original, shape)
    return broadcast_to(source, shape)


def _spread(operand: Tensor, shape: Shape) -> Tensor:
    spread = broadcast_to(operand, shape)
    if spread is not operand and isinstance(spread, Array) and isinstance(operand, Array):
        spread.repeats = operand if len(operand.order()) < sum(not is_one(n) for n in shape) else None
    return spread


def elementwise(function: Callable[..., Scalar], dtype: DType, *operands: Tensor | Scalar) -> Lazy:
    """`function` of the operands' elements, broadcast together. It must return a Scalar of `dtype`."""
    shape = broadcast_shapes([each.shape for each in operands if isinstance(each, Tensor)])
    spread = [_spread(each, shape) if isinstance(each, Tensor) else each.fixed() for each in operands]
    tensors = [each for each in spread if isinstance(each, Tensor)]

    def compute(position: Position) -> Scalar:
        return function(*(each.element(position) if isinstance(each, Tensor) else each for each in spread))

    reads = [read for each in tensors for read in each.use()]
    return Lazy(dtype, shape, compute, reads, common_order(len(shape), [each.order() for each in tensors]))


def as_dtype(source: Tensor, dtype: DType) -> Tensor:
    return source if source.dtype == dtype else elementwise(lambda x: convert(x, dtype), dtype, source)


def constant(value: Scalar, shape: Sequence[Expr], order: Sequence[int] | None = None) -> Lazy:
    value = value.fixed()
    return Lazy(value.dtype, shape, lambda _: value, (), order)


def anywhere(*sources: Tensor) -> list[Storage]:
    """The `reads` of an expression that takes these sources' elements at other positions than its own."""
    return [read.storage if isinstance(read, Array) else read for each in sources for read in each.use()]


def require_writable(array: Array, message: str = "assignment destination is read-only") -> None:
    if not array.writable:
        state.fail(ValueError, message)


def detached(source: Tensor, target: Array) -> Tensor:
    """The source, or a copy of it where writing the target element by element could change it."""

    def clashes(read: Array | Storage) -> bool:
        if isinstance(read, Array) and read.same_view(target) and not target.overlaps_itself:
            return False
        return (read.storage if isinstance(read, Array) else read) in target.storage.aliases

    clashing = list(dict.fromkeys(filter(clashes, source.use())))
    repeated = [(read, read.repeats) for read in clashing if isinstance(read, Array) and read.repeats]
    if len(repeated) < len(clashing):
        return views.copy(source, target.full_order())
    # A row or a column that is broadcast is cheaper to copy than the whole result.
    for read, original in repeated:
        vars(read).update(vars(broadcast_to(views.copy(original), read.shape)))
    return source


def assign(target: Array, source: Tensor | Scalar, where: Tensor | None = None) -> None:
    """Writes as if the source, broadcast and cast, were read in full first. `where` is a mask."""
    require_writable(target)
    message = "could not broadcast input array from shape {} into shape {}"

    def prepared(operand: Tensor) -> Tensor:
        if (
            isinstance(operand, Array)
            and operand.ndim < target.ndim
            and operand.storage in target.storage.aliases
        ):
            operand = views.copy(operand)  # Smaller now than after broadcasting.
        return detached(stretch(operand, target.shape, message), target)

    elements = prepared(source if isinstance(source, Tensor) else constant(source, target.shape))
    mask = None if where is None else prepared(where)
    state.flush()
    with positions(target.shape, target.full_order()) as position:
        if mask is None:
            target.store(position, convert(elements.element(position), target.dtype))
        else:
            with state.when(mask.element(position).real):
                target.store(position, convert(elements.element(position), target.dtype))
