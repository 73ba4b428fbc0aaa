"""Objects of the user's classes that compiled code makes."""

import dataclasses
import enum
import inspect
import types
from collections.abc import Sequence
from typing import Any

from docc._errors import UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.packing import Input
from docc._staging.trace.values import Instance
from docc.python._frames import references
from docc.python._frames.frame import Method, active_inputs, active_session
from docc.python._frames.references import Reference
from docc.python._interp import objects
from docc.python._interp.objects import Lookup, Super
from docc.python._numpy.registry import inlined, lowers, takes_unions


@inlined
def _member_for(members: Any, wanted: Any) -> Any:
    for value, member in members:
        if value == wanted:
            return member
    raise ValueError(f"{wanted!r} is not a valid {type(members[0][1]).__qualname__}")


def construct(kind: type, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    is_plain_enum = Lookup("_missing_").owner(kind) is enum.Enum
    if issubclass(kind, enum.Enum) and is_plain_enum and len(args) == 1 and len(kind):
        members = tuple((each.value, each) for each in kind)
        return control.each_type(lambda x: x if isinstance(x, kind) else _member_for(members, x), args[0])
    if (why := classes.why_not_plain(kind)) is not None:
        raise UnsupportedError(
            f"Making a {kind.__name__} is not compiled, as {why}.", "Make it outside, and pass it in."
        )
    if inspect.isabstract(kind):
        state.fail(TypeError, f"Can't instantiate abstract class {kind.__name__}")

    def initialize(made: Any) -> None:
        state.active().call(_class_member(kind, Lookup("__init__"), made), *args, **keywords)

    session = active_session()
    if session.heap is not None and (made := session.heap.construct(kind, initialize)) is not None:
        return made
    initialize(made := Instance(kind, {}, is_open=True, origin=kind if session.may_have_heap else None))
    made.is_open = False
    return made


def _class_member(kind: type, lookup: Lookup, receiver: Any) -> Any:
    owner = lookup.owner(kind)
    if lookup.name == "__init__" and (owner is object or classes.is_generated(lookup(kind))):
        active_inputs().follow(kind, Step.CALL, lookup, lookup.name, exact=True)
        return Method(_initialize, (owner, receiver), lookup.name)
    return objects.class_member(kind, lookup, receiver)


@takes_unions
def _initialize(target: tuple[Any, Any], /, *args: Any, **keywords: Any) -> None:
    """The `__init__` of `object`, or the one that `dataclass` has written for a class."""
    (owner, made), inputs = target, active_inputs()
    if owner is object:
        if args or keywords:
            state.fail(TypeError, f"{made.kind.__name__}() takes no arguments")
        return
    if not dataclasses.is_dataclass(owner):
        raise UnsupportedError(
            f"The source code of {owner.__name__}.__init__ is not available.", "Make the object outside."
        )
    signature = inspect.signature(vars(owner)["__init__"])
    given = state.evaluate_now(signature.bind, made, *args, **keywords).arguments
    stored, extra = {each.name for each in dataclasses.fields(owner)}, []
    for name, field in owner.__dataclass_fields__.items():
        if name not in signature.parameters and name not in stored:
            continue
        if name in given and field.init:
            value = given[name]
        elif field.default_factory is not dataclasses.MISSING:
            value = state.active().call(inputs.follow(field, Step.ATTRIBUTE, "default_factory", name))
        elif field.default is not dataclasses.MISSING and (field.init or "__slots__" in vars(owner)):
            value = inputs.follow(field, Step.ATTRIBUTE, "default", name)
        else:
            continue
        if name in stored:
            store(made, name, value)
        else:
            extra.append(value)
    if hasattr(owner, "__post_init__"):
        state.active().call(of_class(made, "__post_init__"), *extra)


@lowers(object.__setattr__)
@takes_unions
def store(target: Any, name: Any, value: Any, /) -> None:
    if isinstance(target, Instance) and not target.is_open and target.origin is not None:
        raise values.ChangedAtRunTimeError(target)
    references.prefer_heap(target if type(target) is Input else None)
    is_record = isinstance(target, Reference) and target.is_object
    if not (is_record or (isinstance(target, Instance) and target.is_open)) or not isinstance(name, str):
        raise UnsupportedError(
            "An attribute can be assigned only while compiled code initializes the object.",
            "Make a new object, as dataclasses.replace does, or write into an array that is there.",
        )
    member = Lookup(name)(target.kind)
    if not isinstance(member, types.MemberDescriptorType):
        if objects.is_plain(member, property) and type(member) is property and member.fset is not None:
            guarded = active_inputs().follow(target.kind, Step.CALL, Lookup(name), name, exact=True)
            state.active().call(active_inputs().follow(guarded, Step.ATTRIBUTE, "fset", name), target, value)
            return
        if hasattr(type(member), "__set__"):
            raise UnsupportedError(
                f"Assigning to the property '{name}' is not compiled.", "Use a plain field."
            )
        if not target.kind.__dictoffset__:
            state.fail(AttributeError, f"'{target.kind.__name__}' object has no attribute '{name}'")
    target.assign(name, values.evaluated(value, name))


def require_unfrozen(kind: type, name: str) -> None:
    if classes.is_frozen(kind):
        state.fail(dataclasses.FrozenInstanceError, f"cannot assign to field {name!r}")


def set_attribute(target: Instance, name: str, value: Any) -> None:
    require_unfrozen(target.kind, name)
    if target.fields.get(name, MISSING) is not value:  # As it is after `+=` on an array or a list.
        store(target, name, value)


def has_attribute(value: Instance, name: str) -> bool:
    member = Lookup(name)(value.kind)
    return name in value.fields or not (member is MISSING or isinstance(member, types.MemberDescriptorType))


def _required(kind: type, name: str, found: Any) -> Any:
    if found is MISSING:
        state.fail(AttributeError, f"'{kind.__name__}' object has no attribute '{name}'")
    return found


def of_class(value: Instance | Reference, name: str) -> Any:
    """An attribute that the object itself does not have."""
    if name == "__class__":
        return value.kind
    member = Lookup(name)(value.kind)
    is_missing = member is MISSING or isinstance(member, types.MemberDescriptorType)
    return _required(
        value.kind, name, MISSING if is_missing else _class_member(value.kind, Lookup(name), value)
    )


def attribute(value: Instance | Super, name: str) -> Any:
    if isinstance(value, Super):
        kind = objects.class_of(value.receiver) or value.receiver
        return _required(kind, name, _class_member(kind, Lookup(name, value.after), value.receiver))
    return value.fields[name] if name in value.fields else of_class(value, name)


@lowers(super)
def super_(after: Any, receiver: Any, /) -> Super:
    kind = objects.class_of(receiver) or receiver
    if not isinstance(kind, type) or not isinstance(after, type):
        raise UnsupportedError(
            f"super() is not compiled for {values.describe(receiver)}.", "Call the base's method by name."
        )
    if after not in kind.__mro__:
        state.fail(TypeError, "super(type, obj): obj must be an instance or subtype of type")
    return Super(after, receiver)


@takes_unions
def replace(old: Any, /, **changes: Any) -> Any:
    """`dataclasses.replace`"""
    kind: Any = objects.class_of(old)
    names = (
        [each.name for each in dataclasses.fields(kind) if each.init]
        if dataclasses.is_dataclass(kind)
        else None
    )
    if names is None or {*names} != {*inspect.signature(kind).parameters} or changes.keys() - {*names}:
        raise UnsupportedError(
            "dataclasses.replace is compiled only for the fields of one dataclass that has no InitVar.",
            "Call the class with all its fields.",
        )
    call = state.active().call
    return call(
        kind, **{name: changes[name] if name in changes else call(getattr, old, name) for name in names}
    )
