"""What an object gets from its class: methods, `super()`, and operators of its own."""

import dataclasses
import enum
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from docc._errors import UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.packing import Held, Input
from docc._staging.trace.scalar import kind_of
from docc.python._frames.frame import Method, active_inputs
from docc.python._frames.references import Reference
from docc.python._host import library
from docc.python._numpy import arguments

_COMPARISONS = ("eq", "lt", "le", "gt", "ge")
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


class Lookup(NamedTuple):
    """Finds what a class or a base defines, unbound. With `after`, only the bases after that one count."""

    name: str
    after: type | None = None

    def owner(self, kind: type) -> type | None:
        bases = kind.__mro__[0 if self.after is None else kind.__mro__.index(self.after) + 1 :]
        return next((base for base in bases if self.name in vars(base)), None)

    def __call__(self, kind: type) -> Any:
        owner = self.owner(kind)
        return MISSING if owner is None else vars(owner)[self.name]


class Super(values.Dynamic):
    description = "a super object"

    def __init__(self, after: type, receiver: Any) -> None:
        self.after, self.receiver = after, receiver

    def predates(self, stamp: int) -> bool:
        return values.predates(self.receiver, stamp)


def class_of(value: Any) -> type | None:
    """That of an object whose class may be the user's, or None."""
    if isinstance(value, values.Instance):
        return value.kind
    if isinstance(value, Reference):
        return value.kind if value.is_object else None
    if isinstance(value, Input):
        return None if isinstance(value, Held) else type(value.example)
    return type(value) if isinstance(value, tuple | enum.Enum) else None


def is_plain(member: Any, descriptor: Any) -> bool:
    """Whether this is a property or the like, and not of a subclass that gets its value in another way."""
    return isinstance(member, descriptor) and type(member).__get__ is descriptor.__get__


def class_member(kind: type, lookup: Lookup, receiver: Any) -> Any:
    """The member, bound to the receiver, or MISSING. The receiver is an object of the class, or the class."""
    inputs, name, member = active_inputs(), lookup.name, lookup(kind)
    if classes.is_generated(member):
        raise UnsupportedError(f"The {name} that dataclass writes is not compiled.", "Use the fields.")
    wraps = any(is_plain(member, each) for each in (property, staticmethod, classmethod))
    is_function = classes.is_in_python(member)
    if hasattr(type(member), "__get__") and not wraps and not is_function:
        raise UnsupportedError(
            f"The attribute '{name}' is built in, or is computed by a descriptor.",
            "Read it outside, and pass it in.",
        )
    found = inputs.follow(kind, Step.CALL, lookup, name, exact=wraps)
    if isinstance(member, property):
        return state.active().call(inputs.follow(found, Step.ATTRIBUTE, "fget", name), receiver)
    if wraps:
        function = inputs.follow(found, Step.ATTRIBUTE, "__func__", name)
        return Method(function, kind) if isinstance(member, classmethod) else function
    return Method(found, receiver) if is_function and receiver is not kind else found


def special(value: Any, name: str) -> Any:
    """The bound method `__name__`, if the user's code defines it for this value; or else None."""
    kind, lookup = class_of(value), Lookup(f"__{name}__")
    if kind is None or not (classes.is_in_python(member := lookup(kind)) or classes.is_wrapped(member)):
        return None
    if classes.is_generated(member) and name in _COMPARISONS and dataclasses.is_dataclass(kind):
        active_inputs().follow(kind, Step.CALL, lookup, name, exact=True)
        fields = tuple(each.name for each in dataclasses.fields(lookup.owner(kind) or kind) if each.compare)
        return Method(_compare_fields, (getattr(operator, name), fields, value))
    if library.owns(kind) or library.owns(member) or member.__module__ == "enum":
        return None
    return class_member(kind, lookup, value)


def _compare_fields(given: tuple[Any, ...], other: Any) -> Any:
    """A comparison that `dataclass` has written. It is traced, not run."""
    test, names, own = given
    if type(other) is not type(own):
        return NotImplemented
    return test(tuple(getattr(own, each) for each in names), tuple(getattr(other, each) for each in names))


def has_product(value: Any) -> bool:
    """Whether a sequence has a `*` of its own, in which case a NumPy scalar takes it for an array."""
    return bool(classes.special_methods(type(value)) & {"__mul__", "__rmul__"})


def first_result(attempts: list[tuple[Any, Any]], otherwise: Callable[[], Any]) -> Any:
    """Calls each method that exists with its argument, until one does not return NotImplemented."""
    if not attempts:
        return otherwise()
    (method, argument), rest = attempts[0], attempts[1:]
    result = NotImplemented if method is None else state.active().call(method, argument)
    if not any(each is NotImplemented for each in values.alternatives(result)):
        return result
    return control.each_type(lambda x: first_result(rest, otherwise) if x is NotImplemented else x, result)


def binary(name: str, left: Any, right: Any, otherwise: Callable[[], Any]) -> Any:
    """The operator `__name__` as the operands' classes define it, or else `otherwise()`."""
    first, second = class_of(left), class_of(right)
    if first is None and second is None:
        return otherwise()
    negates = name == "ne" and any(x and Lookup("__ne__").owner(x) is object for x in (first, second))
    if negates and (special(left, "eq") or special(right, "eq")):
        equal = binary("eq", left, right, lambda: NotImplemented)
        return control.each_type(lambda x: otherwise() if x is NotImplemented else _negated(x), equal)
    mirrored = _MIRRORED.get(name, "r" + name)
    if isinstance(left, Tensor) or ((kind := kind_of(left)) and not kind.weak):
        # NumPy takes a tuple for an array, and hands any other object its scalar as a Python number.
        is_plain = second is not None and not any(
            hasattr(second, each)
            for each in ("__len__", "__array__", "__array_priority__", "__array_ufunc__")
        )
        if isinstance(left, Tensor) or not is_plain or isinstance(right, enum.Enum):
            return otherwise()
        left = state.active().call(_item, left)
    attempts = [(special(left, name), right)]
    if first is not second or name in _MIRRORED:
        attempts.append((special(right, mirrored), left))
    # A tuple's + or * does not step in for one that has returned NotImplemented.
    replaced = attempts[0][0] is not None or (name == "mul" and attempts[-1][0] is not None)
    if replaced and name not in _MIRRORED and (second or arguments.is_python_number(right)):
        message = f"unsupported operand types: {values.describe(left)} and {values.describe(right)}"
        otherwise = otherwise if isinstance(right, Input) else lambda: state.fail(TypeError, message)
    if first and second and first is not second and issubclass(second, first):
        lookup = Lookup(f"__{mirrored}__")
        if name in _MIRRORED or lookup(first) is not lookup(second):
            return first_result(attempts[::-1], otherwise)
    if attempts[0][0] is None and name in _MIRRORED and isinstance(left, tuple) and isinstance(right, tuple):
        return otherwise()
    return first_result(attempts, otherwise)


def _negated(value: Any) -> Any:
    return state.active().call(_not, value)


def _not(value: Any) -> bool:
    return not value


def _item(value: Any) -> Any:
    return value.item()
