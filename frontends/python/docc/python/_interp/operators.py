"""Python's operators, on every kind of traced value."""

import ast
import enum
import operator
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._core import Expr
from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, maps
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import ZERO, Array, Lazy, Tensor
from docc._staging.trace.packing import Held, Input
from docc._staging.trace.scalar import (
    BOOL,
    PY_BOOL,
    PY_COMPLEX,
    PY_FLOAT,
    Kind,
    Scalar,
    as_scalar,
    convert,
    kind_of,
    newly_made,
    number,
)
from docc._staging.trace.values import Container
from docc.python._frames import references
from docc.python._frames.frame import active_session
from docc.python._frames.references import Reference
from docc.python._frames.sequences import ArrayList, DictView, Iterator
from docc.python._host import call as host
from docc.python._host import nans, results
from docc.python._interp import identity, numbers, objects, sequence_operators, text
from docc.python._interp.text import Deferred, formatted
from docc.python._numpy import arguments, linalg, ufuncs
from docc.python._numpy.registry import inlined

# Each operator's function on constants, and its ufunc.
BINARY: dict[type[ast.AST], tuple[Callable[..., Any], np.ufunc]] = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.Div: (operator.truediv, np.divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.MatMult: (operator.matmul, np.matmul),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
}
UNARY: dict[type[ast.AST], tuple[Callable[..., Any], np.ufunc]] = {
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
}


def is_numpy(value: Any) -> bool:
    """Whether NumPy's rules apply, whichever type the value has."""
    return all(
        isinstance(x, Tensor) or ((k := kind_of(x)) is not None and not k.weak)
        for x in values.alternatives(value)
    )


def _is_number(value: Any) -> bool:
    return all(kind_of(each) for each in values.alternatives(value))


def _matrix_product(left: Any, right: Any, out: Any) -> Any:
    """Unlike `np.matmul`, the operator is one that only arrays have."""
    if not isinstance(left, Tensor) and not isinstance(right, Tensor):
        state.fail(
            TypeError,
            f"unsupported operand types for @: {values.describe(left)} and {values.describe(right)}",
        )
    return linalg.matmul(left, right, out)


def numpy_binary(ufunc: np.ufunc, left: Any, right: Any, out: Any = None) -> Any:
    if ufunc is np.matmul:
        return control.each_type(_matrix_product, left, right, out)
    return (
        ufuncs.power_operator(left, right, out)
        if ufunc is np.power
        else ufuncs.call(ufunc, left, right, out=out)
    )


def binary(kind: type[ast.AST], left: Any, right: Any) -> Any:
    ufunc = BINARY[kind][1]
    if isinstance(left, values.Union) or isinstance(right, values.Union):
        plain = all(_is_number(x) or isinstance(x, Tensor) for x in (left, right))
        if (
            plain
            and (is_numpy(left) or is_numpy(right))
            and PY_COMPLEX not in map(kind_of, values.alternatives(left))
        ):
            return numpy_binary(ufunc, left, right)
        if (found := numbers.on_zeros_or_floats(ufunc.__name__, left, right)) is not None:
            return found
        union = left if isinstance(left, values.Union) else right
        return control.switch(
            union.tag,
            union.alternatives,
            lambda one: binary(kind, *(one if x is union else x for x in (left, right))),
        )
    return objects.binary(_name(kind), left, right, lambda: _built_in(kind, left, right))


def _name(kind: type[ast.AST]) -> str:
    return BINARY[kind][0].__name__.strip("_")


def _as_integer(kind: type[ast.AST], value: Any, other: Any) -> Any:
    """An IntEnum's member is an int to Python, and an int64 to NumPy. A flag's own operators make flags."""
    if not arguments.is_integer_member(value):
        return value
    if is_numpy(other):
        return np.int64(value)
    return (
        value if isinstance(value, enum.Flag) and kind in (ast.BitAnd, ast.BitOr, ast.BitXor) else int(value)
    )


def _differ_in_type(left: Any, right: Any) -> bool:
    """Whether one is an object whose `==` has declined, and the other a plain value."""

    def is_object(value: Any) -> bool:
        kind = objects.class_of(value)
        return kind is not None and kind is not types.SimpleNamespace and not classes.why_not_plain(kind)

    pairs = ((left, right), (right, left))
    return any(is_object(x) and (arguments.is_python_number(y) or _equals_no_number(y)) for x, y in pairs)


def _equals_no_number(value: Any) -> bool:
    is_plain_member = isinstance(value, enum.Enum) and type(value).__eq__ is object.__eq__
    return value is None or isinstance(value, str) or is_plain_member


def _built_in(kind: type[ast.AST], left: Any, right: Any) -> Any:
    """An operator that the user's classes have no say in."""
    function, ufunc = BINARY[kind]
    for operand in (left, right):
        references.prefer_native_string(operand)
        if isinstance(operand, Reference):
            return operand.binary(kind, left, right)
    if values.is_constant(left) and values.is_constant(right):
        if isinstance(left, str) and kind is ast.Mod:
            return formatted(function, left, right)
        grows = kind is ast.Add and type(left) is type(right) is str and state.active().loop_depth
        if grows and references.native_strings():
            return text.binary(function, left, right)
        if (
            not isinstance(left, tuple)
            or kind not in (ast.Eq, ast.NotEq)
            or values.is_foldable((left, right))
        ):
            return identity.folded(state.evaluate_now(function, left, right), ())
    if kind is ast.Mult and type(right) is str and isinstance(left, Scalar):
        return text.binary(function, right, left)
    if kind in (ast.Eq, ast.NotEq) and _differ_in_type(left, right):
        return kind is ast.NotEq
    if any(_is_numeric(x) or sequence_operators.is_list(x) or type(x) is tuple for x in (left, right)):
        left, right = _as_integer(kind, left, right), _as_integer(kind, right, left)
    if kind in (ast.Eq, ast.NotEq) and (isinstance(left, Deferred) or isinstance(right, Deferred)):
        nans.guard(*(operands := values.evaluated((left, right))))
        return host.typed(function, operands, results.Number(PY_BOOL))
    if (sequence_operators.is_list(left) or sequence_operators.is_list(right)) and (
        found := sequence_operators.run_time_binary(kind, left, right)
    ) is not None:
        return found
    if host.is_library_object(left) or host.is_library_object(right):
        if ufunc.__name__ in arithmetic.COMPARISONS:
            nans.guard(left, right)
        return host.call(function, [left, right], {})
    if kind_of(left) == PY_COMPLEX and kind_of(right) == Kind(PY_FLOAT.dtype):
        right = Scalar(PY_FLOAT, as_scalar(right).real)  # np.float64 is a float, so complex takes it as one.
    if kind in (ast.Eq, ast.NotEq) and any(map(_equals_no_number, (left, right))):
        if not any(isinstance(x, Tensor | Input) for x in (left, right)):
            samples = (k.python_type() if (k := kind_of(x)) else x for x in (left, right))
            return function(*samples) if is_numpy(left) or is_numpy(right) else kind is ast.NotEq
    elif isinstance(left, Tensor) or isinstance(right, Tensor) or (_is_number(left) and _is_number(right)):
        if is_numpy(left) or is_numpy(right):
            return newly_made(numpy_binary(ufunc, left, right))
        return newly_made(numbers.binary(ufunc.__name__, left, right))
    return sequence_operators.binary(kind, left, right)


def _updated_copy(ufunc: np.ufunc, left: Lazy, right: Any) -> Tensor:
    """`left op= right` for a copy such as `a[mask]`, which nobody else sees, and so stays an expression."""
    result = numpy_binary(ufunc, left, right)
    if not np.can_cast(result.dtype, left.dtype, "same_kind"):
        state.fail(TypeError, f"Cannot cast output from {result.dtype!r} to {left.dtype!r}")
    message = "non-broadcastable output operand: the result has shape {}, but the output {}"
    maps.require_shapes(
        state.TRUE if result.ndim == left.ndim else state.FALSE, message, result.shape, left.shape
    )
    return maps.as_dtype(maps.stretch(result, left.shape, message), left.dtype)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, Tensor) or kind_of(value) is not None


def in_place(kind: type[ast.AST], left: Any, right: Any) -> Any:
    """`left op= right`, and the value that `left` is then bound to."""
    if isinstance(left, values.Union) and not _is_number(left):
        return control.switch(left.tag, left.alternatives, lambda one: in_place(kind, one, right))
    if isinstance(left, Reference) and objects.class_of(left) is None:
        return control.each_type(lambda one: left.in_place(kind, one), right)
    if isinstance(left, Tensor) or sequence_operators.is_list(left):
        if isinstance(right, values.Union) and not all(map(_is_numeric, values.alternatives(right))):
            return control.switch(right.tag, right.alternatives, lambda one: in_place(kind, left, one))
        if sequence_operators.is_list(left):
            return sequence_operators.in_place(kind, left, right)
        if (array := references.as_array(right)) is not right:
            return in_place(kind, left, array)
    if isinstance(left, Lazy) and kind is not ast.MatMult:
        return control.each_type(lambda operand: _updated_copy(BINARY[kind][1], left, operand), right)
    if isinstance(left, Tensor):
        target = left.materialize()
        numpy_binary(BINARY[kind][1], target, right, target)
        return target
    if (method := objects.special(left, "i" + _name(kind))) is not None:
        return objects.first_result([(method, right)], lambda: binary(kind, left, right))
    result = binary(kind, left, right)
    if isinstance(left, Input) and hasattr(left.example, f"__i{_name(kind)}__"):
        references.prefer_heap(left)
        raise UnsupportedError(
            f"{values.subject(left)} cannot be changed.", "Change a copy, or use an array."
        )
    return result


def unary(function: Callable[..., Any], ufunc: np.ufunc, operand: Any) -> Any:
    if isinstance(operand, values.Union):
        return control.switch(operand.tag, operand.alternatives, lambda one: unary(function, ufunc, one))
    if (method := objects.special(operand, function.__name__)) is not None:
        return state.active().call(method)
    if values.is_constant(operand):
        return state.evaluate_now(function, operand)
    if host.is_library_object(operand):
        return host.call(function, [operand], {})
    if is_numpy(operand):
        return ufuncs.call(ufunc, operand)
    if not isinstance(operand, Scalar):
        raise UnsupportedError(
            f"This operator is not compiled for {values.describe(operand)}.", "Use a number or an array."
        )
    return numbers.unary(ufunc.__name__, operand)


def truth(value: Any) -> Expr:
    """`bool(value)`"""
    if isinstance(value, values.Union):
        return as_scalar(
            control.switch(value.tag, value.alternatives, lambda one: Scalar(PY_BOOL, truth(one)))
        ).real
    if isinstance(value, Tensor):
        state.require(
            value.size.eq(1), ValueError, "The truth value of an array is ambiguous. Use a.any() or a.all()"
        )
        value.use()
        value = value.element([ZERO] * value.ndim).fixed()
    if isinstance(value, Scalar):
        return convert(value, BOOL).real
    if (method := objects.special(value, "bool")) is not None:
        return truth(state.active().call(method))
    if isinstance(value, values.Instance | Reference):
        return truth(state.active().call(len, value)) if hasattr(value.kind, "__len__") else state.TRUE
    if isinstance(value, enum.Enum) and objects.special(value, "len") is not None:
        return truth(state.active().call(len, value))
    if isinstance(value, Deferred):
        references.prefer_native_string(value)
        return truth(host.typed(bool, (value,), results.Number(PY_BOOL)))
    if isinstance(value, Container):
        value = len(value.content)
    elif isinstance(value, ArrayList | DictView) or (
        isinstance(value, Input) and hasattr(value.example, "__len__")
    ):
        return truth(state.active().call(len, value))
    elif isinstance(value, values.Dynamic) and (
        hasattr(value, "length") or hasattr(getattr(value, "example", value), "__bool__")
    ):
        raise UnsupportedError(f"The truth of {value.description} is not compiled.", "Test a number instead.")
    return state.TRUE if value else state.FALSE


def identical(left: Any, right: Any) -> Any:
    """`left is right`"""
    if isinstance(left, values.Union) or isinstance(right, values.Union):
        return control.each_type(identical, left, right)
    if left is right:
        return True
    if any(map(text.is_native, (left, right))):
        if all(text.is_native(x) or isinstance(x, str | Deferred) for x in (left, right)):
            raise UnsupportedError("`is` is not compiled for run-time strings.", "Use ==.")
        return False
    if isinstance(left, Reference) and isinstance(right, Reference):
        return as_bool(left.address.eq(right.address))
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Reference) and type(other) is Input and type(other.example) is one.kind:
            raise values.ChangedAtRunTimeError(other)
        if isinstance(one, Held) and (isinstance(other, Input) or values.is_constant(other)):
            if type(one.example) is not type(other.example if isinstance(other, Input) else other):
                return False
            return host.typed(operator.is_, (one, other), results.Number(PY_BOOL))
        if isinstance(one, Container) and one.frozen and isinstance(other, Container | Held):
            raise values.ChangedAtRunTimeError(one)
    if isinstance(left, Array) and isinstance(right, Array):
        if left.storage not in right.storage.aliases:
            return False
    elif kind_of(left) == kind_of(right) == PY_BOOL:
        return binary(ast.Eq, left, right)
    elif isinstance(left, values.Instance) and isinstance(right, values.Instance):
        if left.kind is not right.kind:
            return False
        if left.origin is not None:
            raise values.ChangedAtRunTimeError(left)
    elif isinstance(left, Input) and isinstance(right, Input):
        if type(left.example) is not type(right.example):
            return False
        references.prefer_heap(left)
    elif kind_of(left) != kind_of(right) or not any(isinstance(x, Scalar) for x in (left, right)):
        return False
    raise UnsupportedError(
        "Whether these are the same object is known only at run time.", "Compare their values."
    )


def items_equal(left: Any, right: Any, is_reached: Expr) -> Expr:
    """`left is right or left == right`, as sequences compare their items. It matters only if `is_reached`."""
    if left is right:
        return state.TRUE
    if _is_number(left) and _is_number(right):
        left, right = values.evaluated((left, right))
        return truth(binary(ast.Eq, left, right)) | identity.same_nan(left, right, is_reached)
    left, right = values.evaluated((left, right))
    if any(isinstance(each, Reference) and not text.is_native(each) for each in values.alternatives(left)):
        is_same = state.let(truth(identical(left, right)), "same")
        return is_same | _equal_if(is_reached & ~is_same, left, right)
    return _equal_if(is_reached, left, right)


def _equal_if(is_reached: Expr, left: Any, right: Any) -> Expr:
    return truth(
        control.branch(is_reached, lambda: as_bool(truth(binary(ast.Eq, left, right))), lambda: False)
    )


@inlined
def _occurs(wanted: Any, items: Any) -> bool:
    return any(wanted in (item,) for item in items)


def contains(container: Any, item: Any) -> Any:
    """`item in container`"""
    for each in (container, item):
        references.prefer_native_string(each)
    if type(container) is str and text.is_native(item):
        container = references.native_strings().as_text(container)
    if isinstance(container, Deferred) or (isinstance(item, Deferred) and isinstance(container, str)):
        return host.typed(nans.contains, values.evaluated((container, item)), results.Number(PY_BOOL))
    if (method := objects.special(container, "contains")) is not None:
        return as_bool(truth(state.active().call(method, item)))
    if isinstance(container, DictView) and container.name == "keys":
        container = container.mapping
    if isinstance(container, ArrayList | DictView | Iterator):
        return _occurs(item, container)
    if isinstance(container, Reference):
        return container.has(item)
    references.prefer_heap_if_long(container)
    if isinstance(container, Input) and type(container.example) is dict:
        container = state.active().call(tuple, container)
    if isinstance(container, Container) and isinstance(container.content, dict):
        container = tuple(container.content)
    if values.is_foldable(container) and values.is_foldable(item):
        return state.evaluate_now(operator.contains, container, item)
    if type(container) is bytes:
        return active_session().require_heap("A bytes object").bytes.new_bytes(tuple(container)).has(item)
    if isinstance(container, Tensor):
        return number(PY_BOOL, truth(state.active().call(np.any, binary(ast.Eq, container, item))))
    if isinstance(container, range) and container.step == 1 and arguments.dtype_of(item).kind in "iu":
        at = as_scalar(item).fixed().real
        bounds = zip(("greater_equal", "less"), (container.start, container.stop), strict=True)
        tests = [arithmetic.compare_integers(name, at, state.index(bound)) for name, bound in bounds]
        return number(PY_BOOL, tests[0] & tests[1])
    parts = arguments.items(container)
    if parts is None:
        raise UnsupportedError(
            f"`in` is not compiled for {values.describe(container)}.", "Use a tuple or an array."
        )
    found, item = state.FALSE, values.evaluated(item)
    for part in parts:
        found |= items_equal(item, part, ~found)
    return number(PY_BOOL, found)


def as_bool(test: Expr) -> Any:
    return number(PY_BOOL, test)


def compare(kind: type[ast.AST], left: Any, right: Any) -> Any:
    if kind in (ast.Is, ast.IsNot):
        result = identical(left, right)
    elif kind in (ast.In, ast.NotIn):
        result = control.each_type(contains, right, left)
    else:
        return binary(kind, left, right)
    return as_bool(~truth(result)) if kind in (ast.IsNot, ast.NotIn) else result
