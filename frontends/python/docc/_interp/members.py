"""Attributes and subscripts."""

import enum
import inspect
import operator
import types
from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._host import call as host
from docc._host import containers, list_arrays
from docc._host.library import Member, is_users, owns
from docc._interp import instances, objects, sequences
from docc._interp.frame import Method
from docc._interp.inputs import Inputs, is_trusted
from docc._interp.text import Deferred
from docc._numpy import arguments, indexing, registry, shapes
from docc._numpy.flat import Flat
from docc._ops import views
from docc._sources import MISSING, Step
from docc._trace import control, state, values
from docc._trace.array import Tensor
from docc._trace.packing import Held, Input
from docc._trace.scalar import Scalar, kind_of, python_int
from docc._trace.values import Container

_OF_PYTHON_NUMBERS = ("real", "imag", "conjugate")
_OF_RECORDS = ("_asdict", "_make", "_replace", "_field_defaults")
_VIEWS = ("keys", "values", "items")
_CHANGING = {
    list: ("append", "extend", "insert", "pop", "reverse", "clear", "sort"),
    dict: ("pop", "setdefault", "clear", "update"),
}


def _position(container: Container, key: Any) -> Any:
    """The index or key at which a list or dict is about to change."""
    try:
        return containers.known_key(key)
    except UnsupportedError:
        raise values.ChangedAtRunTimeError(container) from None


def _require(is_known: bool) -> None:
    if not is_known:
        raise UnsupportedError("This is known only at run time.", "Use an array.")


def _container_method(container: Container, name: str, inputs: Inputs) -> Any:
    kind = type(container.content)

    def lowering(_: Container, /, *args: Any, **named: Any) -> Any:
        try:
            if name == "extend":
                args = (sequences.known_items(args[0], inputs),)
            elif name == "update":
                more = state.active().call(dict, *args, **named)
                _require(isinstance(more, Container))
                args, named = (more.content,), {}
            elif name == "sort":
                _require(values.is_constant((*container.content, *named.values())))
            elif name != "append" and args:
                args = (containers.known_key(args[0]), *args[1:])
        except UnsupportedError:
            raise values.ChangedAtRunTimeError(container) from None
        content = container.change() if name in _CHANGING[kind] else container.content
        if name == "copy":
            return state.active().call(kind, container)
        return state.evaluate_now(getattr(content, name), *map(values.evaluated, args), **named)

    if name not in (*_CHANGING[kind], "copy", *(("get",) if kind is dict else ())):
        raise UnsupportedError(f"The method {kind.__name__}.{name} is not compiled.", "Use a NumPy array.")
    return Method(lowering, container, name)


def _array_attribute(value: Any, name: str) -> Any:
    if name in registry.ATTRIBUTES:
        return registry.ATTRIBUTES[name](value)
    if name in registry.METHODS:
        return Method(registry.METHODS[name], value, name)
    model = np.ndarray if isinstance(value, Tensor) else arguments.dtype_of(value).type
    if not hasattr(model, name):
        state.fail(AttributeError, f"'numpy.{model.__name__}' object has no attribute '{name}'")
    if not callable(getattr(model, name)):
        raise UnsupportedError(
            f"The array attribute '{name}' is not compiled.", "Read it outside, and pass it in."
        )
    return Method(getattr(model, name), value)


def _is_computed(example: Any, name: str, member: Any) -> bool:
    """Whether reading the attribute runs code, which the dispatcher would run too early."""
    if isinstance(inspect.getattr_static(type(example), "__getattribute__"), types.FunctionType):
        return True
    if name in getattr(example, "__dict__", ()) and not hasattr(member, "__set__"):
        return False
    if member is None:
        return inspect.getattr_static(example, name, MISSING) is MISSING and hasattr(
            type(example), "__getattr__"
        )
    getter = inspect.getattr_static(type(member), "__get__", None)
    return isinstance(getter, types.FunctionType) and not hasattr(member, "py_func")


def _object_attribute(value: Input | tuple[Any, ...], name: str, inputs: Inputs) -> Any:
    example = value.example if isinstance(value, Input) else value
    member = inspect.getattr_static(type(example), name, None)
    if isinstance(member, property):
        guarded = inputs.follow(type(example), Step.ATTRIBUTE, name, name, exact=True)
        return state.active().call(inputs.follow(guarded, Step.ATTRIBUTE, "fget", name), value)
    if _is_computed(example, name, member):
        raise UnsupportedError(
            f"The attribute '{name}' is computed by a descriptor or by __getattr__.",
            "Read it outside, and pass it in.",
        )
    if type(example) is dict and name == "get" and isinstance(value, Input):

        def get(_: Input, key: Any, default: Any = None) -> Any:
            found = inputs.follow(
                value, Step.GLOBAL, arguments.constant_of(key, "key"), f"{value.name}_{key}"
            )
            return default if found is MISSING else found

        return Method(get, value, name)
    if isinstance(value, Input):
        found = inputs.follow(value, Step.ATTRIBUTE, name, f"{value.name}.{name}")
    elif name in getattr(value, "_fields", ()):
        return getattr(value, name)
    elif name == "__class__":
        return type(value)
    elif (
        member is not None
        and name not in _OF_RECORDS
        and objects.Lookup(name).owner(type(value)) not in (tuple, object)
    ):
        return objects.class_member(type(value), objects.Lookup(name), value)
    elif name == "_replace" and member is not None:
        return Method(lambda old, **changes: old._replace(**changes), value, name)
    elif member is not None:
        raise UnsupportedError(f"The tuple attribute '{name}' is not compiled.", "Use its items.")
    else:
        found = MISSING
    if found is MISSING:
        state.fail(AttributeError, f"'{type(example).__name__}' object has no attribute '{name}'")
    return found


def _library_attribute(value: Input, name: str, inputs: Inputs) -> Any:
    """Of a NumPy or SciPy object, or of one that a host call has made."""
    member = inspect.getattr_static(type(value.example), name, None)
    if is_users(type(value.example)) and (
        (hasattr(member, "__get__") and not isinstance(member, types.MemberDescriptorType))
        or isinstance(getattr(value.example, name, None), list | dict | set)
    ):
        raise UnsupportedError(
            f"'{name}' is a method, property or collection of an object that comes out of a run-time list.",
            "Keep the object's index in the list, or loop over a tuple of the objects.",
        )
    if inspect.isroutine(member):
        return Method(Member(name), value)
    if isinstance(value, Held):
        return host.call(Member(name, called=False), [value], {})
    found = inputs.follow(value, Step.ATTRIBUTE, name, f"{value.name}.{name}")
    host.note_attribute(value, name, found)
    if found is MISSING:
        state.fail(AttributeError, f"'{type(value.example).__name__}' object has no attribute '{name}'")
    return found


def attribute(value: Any, name: str, inputs: Inputs) -> Any:
    if isinstance(value, values.Union):
        if name in registry.METHODS:
            return Method(
                lambda one, *a, **k: state.active().call(attribute(one, name, inputs), *a, **k), value, name
            )
        return control.switch(value.tag, value.alternatives, lambda one: attribute(one, name, inputs))
    if isinstance(value, values.Instance | objects.Super):
        return instances.attribute(value, name)
    kind = kind_of(value)
    if isinstance(value, Scalar) and value.kind.weak and name not in _OF_PYTHON_NUMBERS:
        if hasattr(value.kind.python_type, name):
            raise UnsupportedError(
                f"The method '{name}' of Python numbers is not compiled.", "Use arithmetic instead."
            )
        state.fail(AttributeError, f"'{value.kind.python_type.__name__}' object has no attribute '{name}'")
    if isinstance(value, Tensor | Scalar) or (kind and not kind.weak):
        return _array_attribute(value, name)
    if type(value) is Input and type(value.example) is dict and name in (*_VIEWS, "copy"):
        value = Container(inputs.mapping(value))
    is_dict = isinstance(value, Container) and isinstance(value.content, dict)
    if name in _VIEWS and (is_dict or isinstance(value, containers.RuntimeDict)):
        return Method(lambda mapping: sequences.DictView(mapping, name), value, name)
    if isinstance(value, containers.RuntimeContainer):
        if name not in value.METHODS:
            raise UnsupportedError(f"The method {value.name}.{name} is not compiled.", "Use a NumPy array.")
        return Method(registry.takes_unions(getattr(type(value), name)), value, name)
    if isinstance(value, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(value)
    if host.is_library_object(value):
        return _library_attribute(value, name, inputs)
    if isinstance(value, Input | tuple):
        return _object_attribute(value, name, inputs)
    if isinstance(value, Container):
        return _container_method(value, name, inputs)
    if isinstance(value, np.ufunc) and name in registry.UFUNC_METHODS:
        return Method(registry.UFUNC_METHODS[name], value, name)
    if isinstance(value, slice):
        return state.evaluate_now(getattr, value, name)
    if isinstance(value, sequences.Range) and name in ("start", "stop", "step"):
        return python_int(getattr(value, name))
    if not values.is_constant(value):
        raise UnsupportedError(
            f"The attribute '{name}' of {values.describe(value)} is not compiled.", "Do without it."
        )
    if isinstance(value, enum.Enum) and name not in ("name", "value"):
        raise UnsupportedError(f"The attribute '{name}' of an enum member is not compiled.", "Use its value.")
    is_ours = isinstance(value, types.ModuleType) and value.__name__.startswith("docc._")
    changes = isinstance(value, types.ModuleType | type) and not is_trusted(value) and not is_ours
    if changes and (found := inputs.follow(value, Step.ATTRIBUTE, name, name)) is not MISSING:
        return found
    return state.evaluate_now(getattr, value, name)


def _item_of_known(parts: Any, key: Any) -> Any:
    """`parts[key]` for a tuple, list or dict of traced values."""
    if isinstance(key, Scalar) and not isinstance(parts, dict):
        at = views.checked_subscript(arguments.as_index(key), state.index(len(parts)), 0)
        if all(kind_of(part) for part in parts):
            return control.switch(at, parts, lambda part: part)
        # Different arrays or functions are better told apart at compile time, by unrolling the loop.
        key = at.constant if at.constant is not None else state.pin(at)
        if key is None:
            raise UnsupportedError(
                "A tuple or list of anything but numbers is indexed by a run-time value.",
                "Loop over its items, or stack them into one array.",
            )
    return state.evaluate_now(operator.getitem, parts, containers.known_key(key))


def get_item(value: Any, key: Any, inputs: Inputs) -> Any:
    if isinstance(value, values.Union):
        return control.switch(value.tag, value.alternatives, lambda one: get_item(one, key, inputs))
    if isinstance(value, Tensor):
        key = list_arrays.as_subscript(key)
    return control.each_type(lambda one: _get_item(value, one, inputs), key)


def _get_item(value: Any, key: Any, inputs: Inputs) -> Any:
    if isinstance(value, Tensor):
        return indexing.get(value, arguments.without_enums(key))
    if (method := objects.special(value, "getitem")) is not None:
        return state.active().call(method, key)
    if isinstance(value, containers.RuntimeList | containers.RuntimeDict | Flat):
        return value.item(key)
    if isinstance(value, str) and isinstance(key, Scalar):
        at = views.checked_subscript(arguments.as_index(key), state.index(len(value)), 0)
        return Deferred(lambda text, k: text[k % len(text)], value, python_int(at))  # A trial passes any k.
    if host.is_library_object(value):
        return host.call(operator.getitem, [value, key], {})
    if (kind := kind_of(value)) is not None:
        if kind.weak:
            state.fail(TypeError, f"'{kind.python_type.__name__}' object is not subscriptable")
        if (of_key := kind_of(key)) and of_key.dtype.kind != "b":
            state.fail(IndexError, "invalid index to scalar variable.")
        return indexing.get(arguments.as_tensor(value), key)
    if type(value) is Input and type(value.example) in (dict, list, tuple):
        if values.is_constant(key) and not isinstance(key, slice):
            found = inputs.follow(value, Step.ITEM, key, f"{value.name}[{key!r}]")
            return found if found is not MISSING else state.evaluate_now(operator.getitem, value.example, key)
        value = state.active().call(dict if isinstance(value.example, dict) else list, value)
        return _get_item(value, key, inputs)
    if isinstance(value, Container):
        try:
            found = _item_of_known(value.content, key)
        except UnsupportedError:
            if value.origin is None:
                raise
            raise values.ChangedAtRunTimeError(value) from None
        return containers.new_list(slice, lambda: tuple(found)) if isinstance(key, slice) else found
    if isinstance(value, tuple | str) or (
        values.is_constant(value) and values.is_constant(key) and _is_plain(value)
    ):
        return _item_of_known(value, key)
    is_range = type(value) is Input and type(value.example) is range
    if (is_range or isinstance(value, range | sequences.Range | sequences.ArrayList)) and not isinstance(
        key, slice
    ):
        counted = sequences.iterate(value, inputs)
        assert isinstance(counted, sequences.Counted)
        return counted.at(views.checked_subscript(arguments.as_index(key), counted.length, 0))
    if isinstance(value, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(value)
    if (lowering := registry.SUBSCRIPTS.get(id(value))) is not None:
        return lowering(key)
    if owns(type(value)):
        return host.call(operator.getitem, [value, key], {})
    raise UnsupportedError(
        f"Indexing {values.describe(value)} is not compiled.", "Use a NumPy array, a tuple or a list."
    )


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, range | type)


def _is_plainly_stored(kind: type, name: str) -> bool:
    """Whether assigning to the attribute runs no code, so that assigning what is there does nothing."""
    member = objects.Lookup(name)(kind)
    return isinstance(objects.Lookup("__setattr__")(kind), types.WrapperDescriptorType) and (
        isinstance(member, types.MemberDescriptorType) or not hasattr(type(member), "__set__")
    )


def set_attribute(target: Any, name: str, value: Any, inputs: Inputs) -> None:
    if isinstance(target, values.Instance):
        instances.set_attribute(target, name, value)
    elif isinstance(target, Tensor) and name in ("real", "imag"):
        set_item(attribute(target, name, inputs), Ellipsis, value)
    elif isinstance(target, Tensor) and name == "shape":
        shapes.assign_shape(target.materialize(), value)
    elif not (
        isinstance(target, Input)
        and isinstance(value, Tensor)
        and _is_plainly_stored(type(target.example), name)
        and attribute(target, name, inputs) is value
    ):
        raise UnsupportedError(
            f"Assigning to the attribute '{name}' is not compiled.",
            f"Return the new value, or write into an array that is there: x.{name}[...] = value.",
        )


def set_item(target: Any, key: Any, value: Any) -> None:
    if isinstance(target, values.Union) and not all(
        isinstance(x, Tensor) for x in values.alternatives(target)
    ):
        control.switch(target.tag, target.alternatives, lambda one: set_item(one, key, value))
    elif isinstance(target, containers.RuntimeList | containers.RuntimeDict | Flat):
        control.each_type(lambda one: target.set_item(one, value), key)
    elif (method := objects.special(target, "setitem")) is not None:
        state.active().call(method, key, value)
    elif isinstance(target, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(target)
    elif isinstance(target, Container):
        state.evaluate_now(operator.setitem, target.change(), _position(target, key), _stored(key, value))
    elif all(kind_of(each) for each in values.alternatives(value)):
        control.each_type(lambda array, at: _set_item(array, at, value), target, key)
    else:
        control.each_type(_set_item, target, key, value)


def _stored(key: Any, value: Any) -> Any:
    if not isinstance(key, slice):
        return values.evaluated(value)
    parts = arguments.items(value)
    if parts is None:
        raise UnsupportedError(
            "Only a list or tuple can be assigned to a slice of a list.", "Use a NumPy array."
        )
    return values.evaluated(tuple(parts))


def _put_list(target: Tensor, key: Any, items: Any) -> None:
    """Unlike an array, a list may not have more dimensions than the view that it is assigned to."""
    source, parts = arguments.as_tensor(items, target.dtype), key if isinstance(key, tuple) else (key,)
    integers = sum((kind := kind_of(part)) is not None and kind.dtype.kind in "iu" for part in parts)
    others = [part for part in parts if part is None or part is Ellipsis or isinstance(part, slice)]
    ndim = target.ndim - integers + sum(part is None for part in parts)
    if integers + len(others) == len(parts) and source.ndim > ndim > 0:
        state.fail(ValueError, f"setting an array element with a sequence of more than {ndim} dimensions.")
    indexing.put(target, key, source)


def _set_item(target: Any, key: Any, value: Any) -> None:
    if isinstance(target, Tensor):
        source = list_arrays.as_array(value, target.dtype)
        key = list_arrays.as_subscript(arguments.without_enums(key))
        if source is not value or isinstance(value, tuple | Container | Input | sequences.ArrayList):
            control.each_type(_put_list, target, key, source)
        else:
            control.each_type(lambda at: indexing.put(target, at, value), key)
    elif isinstance(target, values.Dynamic):
        raise UnsupportedError(f"{target.description.capitalize()} cannot be changed.", "Use a NumPy array.")
    else:
        state.fail(TypeError, f"{values.describe(target)} does not support item assignment")
