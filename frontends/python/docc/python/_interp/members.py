"""Attributes, and the methods of lists and dicts."""

import enum
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._code import PRIVATE_MODULES
from docc._errors import NeedsPythonError, UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.inputs import Inputs, is_trusted
from docc._staging.trace.packing import Held, Input
from docc._staging.trace.scalar import Scalar, kind_of, python_int
from docc._staging.trace.values import Container
from docc.python._frames import containers, references, sequences
from docc.python._frames.frame import Method, active_session
from docc.python._frames.references import Reference
from docc.python._host import call as host
from docc.python._host.library import Member, is_users
from docc.python._interp import instances, objects
from docc.python._interp.subscripts import require_known, set_item
from docc.python._numpy import arguments, registry, shapes

_OF_PYTHON_NUMBERS = ("real", "imag", "conjugate")
_OF_RECORDS = ("_asdict", "_make", "_replace", "_field_defaults")
_VIEWS = ("keys", "values", "items")
_CHANGING = {
    list: ("append", "extend", "insert", "pop", "reverse", "clear", "sort"),
    dict: ("pop", "setdefault", "clear", "update"),
}


def _container_method(container: Container, name: str, inputs: Inputs) -> Any:
    kind = type(container.content)

    def lowering(_: Container, /, *args: Any, **named: Any) -> Any:
        try:
            if name == "extend":
                args = (sequences.known_items(args[0], inputs),)
            elif name == "update":
                more = state.active().call(dict, *args, **named)
                require_known(isinstance(more, Container))
                args, named = (more.content,), {}
            elif name == "sort":
                require_known(values.is_constant((*container.content, *named.values())))
            elif name != "append" and args:
                args = (containers.known_key(args[0]), *args[1:])
        except UnsupportedError:
            raise values.ChangedAtRunTimeError(container) from None
        content = container.change() if name in _CHANGING[kind] else container.content
        if name == "copy":
            return state.active().call(kind, container)
        return state.evaluate_now(getattr(content, name), *map(values.evaluated, args), **named)

    if name not in (*_CHANGING[kind], "copy", *(("get",) if kind is dict else ())):
        if hasattr(kind, name) and references.can_move_to_heap(container):
            raise values.ChangedAtRunTimeError(container)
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


def is_computed(example: Any, name: str, member: Any) -> bool:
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


def without_attribute_error(name: str, read: Callable[[], Any]) -> Any:
    """`read()`, where Python would catch an AttributeError, which compiled code cannot."""
    trace = state.active()
    failures, sites = len(trace.failures), len(trace.host_sites)
    try:
        return read()
    finally:
        may_raise = any(issubclass(each.kind, AttributeError) for each in trace.failures[failures:])
        if may_raise or len(trace.host_sites) > sites:
            raise NeedsPythonError(
                f"The property '{name}' may raise an AttributeError, which compiled code cannot catch.",
                "Test for the attribute that it reads.",
            )


def check_stored(owner: type | types.ModuleType, name: str) -> None:
    """The dispatcher reads the attribute of a class or a module before the call, so that must run no code."""
    member, meta = inspect.getattr_static(owner, name, MISSING), objects.Lookup(name)(type(owner))
    getters = [objects.Lookup("__getattribute__")(type(owner)), getattr(meta, "fget", None)]
    getters += [objects.Lookup("__get__")(type(each)) for each in (member, meta)]
    if member is MISSING:
        getters += [
            objects.Lookup("__getattr__")(type(owner)),
            None if isinstance(owner, type) else vars(owner).get("__getattr__"),
        ]
    if not classes.is_in_python(member) and any(map(classes.is_users_function, getters)):
        raise NeedsPythonError(
            f"The attribute '{name}' is computed by a descriptor or by __getattr__.",
            "Read it outside, and pass it in.",
        )


def _module_attribute(module: types.ModuleType, name: str, inputs: Inputs) -> Any:
    """Of NumPy, SciPy, `math` or the like, which a test may patch at any time."""
    found = state.evaluate_now(getattr, module, name)
    if classes.is_users_callable(found):
        raise NeedsPythonError(
            f"{module.__name__}.{name} has been replaced.", "Call the replacement by its own name."
        )
    if name in inputs.mentioned and name in vars(module):
        inputs.follow(module, Step.ATTRIBUTE, name, name, exact=True)
    return found


def _object_attribute(value: Input | tuple[Any, ...], name: str, inputs: Inputs) -> Any:
    example = value.example if isinstance(value, Input) else value
    if type(example) in references.CONTAINERS and isinstance(value, Input) and hasattr(example, name):
        is_looked_up = type(example) is dict and name == "get"
        references.prefer_heap(None if is_looked_up else value)
    member = inspect.getattr_static(type(example), name, None)
    if objects.is_plain(member, property):
        guarded = inputs.follow(type(example), Step.ATTRIBUTE, name, name, exact=True)
        getter = functools.partial(
            state.active().call, inputs.follow(guarded, Step.ATTRIBUTE, "fget", name), value
        )
        return without_attribute_error(name, getter) if hasattr(type(example), "__getattr__") else getter()
    if is_computed(example, name, member):
        raise UnsupportedError(
            f"The attribute '{name}' is computed by a descriptor or by __getattr__.",
            "Read it outside, and pass it in.",
        )
    if type(example) is dict and name == "get" and isinstance(value, Input):

        def get(_: Input, key: Any, default: Any = None) -> Any:
            references.prefer_heap(None if values.is_constant(key) else value)
            key = arguments.constant_of(key, "key")
            found = inputs.follow(value, Step.GLOBAL, key, f"{value.name}[{key!r}]")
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
    if isinstance(value, Reference):
        return value.attribute(name)
    references.prefer_native_string(value)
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
        references.prefer_heap_if_long(value)
        value = Container(inputs.mapping(value))
    is_dict = isinstance(value, Container) and isinstance(value.content, dict)
    if name in _VIEWS and is_dict:
        return Method(lambda mapping: sequences.DictView(mapping, name), value, name)
    if isinstance(value, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(value)
    if host.is_library_object(value):
        return _library_attribute(value, name, inputs)
    if isinstance(value, Input | tuple):
        return _object_attribute(value, name, inputs)
    if isinstance(value, Container):
        return _container_method(value, name, inputs)
    if type(value) is bytes and name == "join" and active_session().may_have_heap:
        return Method(active_session().require_heap("A bytes object").bytes.join, value, name)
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
    is_ours = isinstance(value, types.ModuleType) and value.__name__.startswith(PRIVATE_MODULES)
    if isinstance(value, types.ModuleType) and is_trusted(value):
        return _module_attribute(value, name, inputs)
    if isinstance(value, types.ModuleType | type) and not is_trusted(value) and not is_ours:
        check_stored(value, name)
        if (found := inputs.follow(value, Step.ATTRIBUTE, name, name)) is not MISSING:
            return found
    return state.evaluate_now(getattr, value, name)


def _is_plainly_stored(kind: type, name: str) -> bool:
    """Whether assigning to the attribute runs no code, so that assigning what is there does nothing."""
    member = objects.Lookup(name)(kind)
    return isinstance(objects.Lookup("__setattr__")(kind), types.WrapperDescriptorType) and (
        isinstance(member, types.MemberDescriptorType) or not hasattr(type(member), "__set__")
    )


def set_attribute(target: Any, name: str, value: Any, inputs: Inputs) -> None:
    if isinstance(target, values.Union) and any(
        isinstance(x, Reference | values.Instance) for x in target.alternatives
    ):
        control.switch(target.tag, target.alternatives, lambda one: set_attribute(one, name, value, inputs))
    elif target is None:
        state.fail(AttributeError, f"'NoneType' object has no attribute '{name}'")
    elif isinstance(target, values.Instance):
        instances.set_attribute(target, name, value)
    elif isinstance(target, Reference):
        target.set_attribute(name, value)
    elif isinstance(target, Tensor) and name in ("real", "imag"):
        set_item(attribute(target, name, inputs), Ellipsis, value)
    elif isinstance(target, Tensor) and name == "shape":
        shapes.assign_shape(target.materialize(), value)
    elif not (
        isinstance(target, Input)
        and isinstance(value, Tensor)
        and _is_plainly_stored(type(target.example), name)
        and not is_computed(target.example, name, inspect.getattr_static(type(target.example), name, None))
        and inputs.follow(target, Step.ATTRIBUTE, name, f"{target.name}.{name}") is value
    ):
        references.prefer_heap(target)
        raise UnsupportedError(
            f"Assigning to the attribute '{name}' is not compiled.",
            f"Return the new value, or write into an array that is there: x.{name}[...] = value.",
        )
