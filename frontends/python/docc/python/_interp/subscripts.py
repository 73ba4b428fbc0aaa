"""Subscripts of any value."""

import operator
from typing import Any

from docc._errors import UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.ops import views
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import Scalar, kind_of, newly_made, python_int
from docc._staging.trace.values import Container
from docc.python._frames import containers, references, sequences
from docc.python._frames.references import Reference
from docc.python._host import call as host
from docc.python._host.library import owns
from docc.python._interp import objects
from docc.python._interp.text import Text
from docc.python._numpy import arguments, indexing, registry
from docc.python._numpy.flat import Flat


def _position(container: Container, key: Any) -> Any:
    """The index or key at which a list or dict is about to change."""
    try:
        return containers.known_key(key)
    except UnsupportedError:
        raise values.ChangedAtRunTimeError(container) from None


def require_known(is_known: bool) -> None:
    if not is_known:
        raise UnsupportedError("This is known only at run time.", "Use an array.")


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, range | type)


def _is_data(value: Any) -> bool:
    """Whether it has only what can be chosen at run time at little cost."""
    if isinstance(value, tuple):
        return all(map(_is_data, value))
    return value is None or kind_of(value) is not None or isinstance(value, Reference)


def _item_of_known(parts: Any, key: Any) -> Any:
    """`parts[key]` for a tuple, list or dict of traced values."""
    if isinstance(key, Scalar) and not isinstance(parts, dict):
        at = views.checked_subscript(arguments.as_index(key), state.index(len(parts)), 0)
        if not parts:
            state.end_path()
        if all(kind_of(part) for part in parts):
            return control.switch(at, parts, lambda part: part)
        # Different arrays or functions are better told apart at compile time, by unrolling the loop.
        key = at.constant if at.constant is not None else state.pin(at)
        if key is None and type(parts) is tuple and _is_data(parts):
            return control.switch(at, parts, lambda part: part)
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
        key = references.as_subscript(key)
    return control.each_type(lambda one: _get_item(value, one, inputs), key)


def _copy_for_subscript(value: Input, key: Any) -> None:
    """Only a few numbers are quicker to choose from as inputs than to copy to the heap."""
    example = value.example
    if type(example) not in (dict, list, tuple) or (type(example) is dict and not values.is_constant(key)):
        references.prefer_heap(value)
    elif not values.is_constant(key) or isinstance(key, slice):
        references.prefer_heap_if_long(value)


def _get_item(value: Any, key: Any, inputs: Inputs) -> Any:
    if isinstance(value, Tensor):
        return newly_made(indexing.get(value, arguments.without_enums(key)))
    if (method := objects.special(value, "getitem")) is not None:
        return state.active().call(method, key)
    if isinstance(value, Reference | Flat):
        return value.item(key)
    references.prefer_native_string(value)
    if type(value) is str and not values.is_constant(key) and (text := references.as_run_time_string(value)):
        return text.item(key)
    if type(value) is bytes and isinstance(key, Scalar):
        return _get_item(tuple(value), key, inputs)
    if isinstance(value, str) and isinstance(key, Scalar):
        at = views.checked_subscript(arguments.as_index(key), state.index(len(value)), 0)
        return Text(lambda text, k: text[k % len(text)], value, python_int(at))  # A trial passes any k.
    if host.is_library_object(value):
        return host.call(operator.getitem, [value, key], {})
    if (kind := kind_of(value)) is not None:
        if kind.weak:
            state.fail(TypeError, f"'{kind.python_type.__name__}' object is not subscriptable")
        if (of_key := kind_of(key)) and of_key.dtype.kind != "b":
            state.fail(IndexError, "invalid index to scalar variable.")
        return indexing.get(arguments.as_tensor(value), key)
    if type(value) is Input and type(value.example) in references.CONTAINERS:
        _copy_for_subscript(value, key)
    if type(value) is Input and type(value.example) in (dict, list, tuple):
        if values.is_constant(key) and not isinstance(key, slice):
            found = inputs.follow(value, Step.ITEM, key, f"{value.name}[{key!r}]")
            return found if found is not MISSING else state.evaluate_now(operator.getitem, value.example, key)
        copy = state.active().call(dict if isinstance(value.example, dict) else list, value)
        try:
            return _get_item(copy, key, inputs)
        except values.ChangedAtRunTimeError:
            references.prefer_heap(value)
            raise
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


def set_item(target: Any, key: Any, value: Any) -> None:
    if isinstance(target, values.Union) and not all(
        isinstance(x, Tensor) for x in values.alternatives(target)
    ):
        control.switch(target.tag, target.alternatives, lambda one: set_item(one, key, value))
    elif isinstance(target, Flat):
        control.each_type(lambda one: target.set_item(one, value), key)
    elif (method := objects.special(target, "setitem")) is not None:
        state.active().call(method, key, value)
    elif isinstance(target, Reference):
        control.each_type(lambda one: target.set_item(one, value), key)
    elif isinstance(target, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(target)
    elif isinstance(target, Container):
        state.evaluate_now(
            operator.setitem, target.change(), _position(target, key), _stored(target, key, value)
        )
    elif all(kind_of(each) for each in values.alternatives(value)):
        control.each_type(lambda array, at: _set_item(array, at, value), target, key)
    else:
        control.each_type(_set_item, target, key, value)


def delete_item(target: Any, key: Any) -> None:
    if isinstance(target, Reference):
        target.delete_item(key)
    elif isinstance(target, Container):
        state.evaluate_now(operator.delitem, target.change(), _position(target, key))
    elif isinstance(target, sequences.ArrayList):
        raise values.ChangedAtRunTimeError(target)
    else:
        references.prefer_heap(target)
        raise UnsupportedError(f"del is not compiled for {values.describe(target)}.", "Use a list or a dict.")


def _stored(target: Container, key: Any, value: Any) -> Any:
    if not isinstance(key, slice):
        return values.evaluated(value)
    parts = arguments.items(value)
    if parts is None and references.can_move_to_heap(target):
        raise values.ChangedAtRunTimeError(target)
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
        source = references.as_array(value, target.dtype)
        key = references.as_subscript(arguments.without_enums(key))
        if source is not value or isinstance(value, tuple | Container | Input | sequences.ArrayList):
            control.each_type(_put_list, target, key, source)
        else:
            control.each_type(lambda at: indexing.put(target, at, value), key)
    elif isinstance(target, values.Dynamic):
        references.prefer_heap(target)
        raise UnsupportedError(f"{values.subject(target)} cannot be changed.", "Use a NumPy array.")
    else:
        state.fail(TypeError, f"{values.describe(target)} does not support item assignment")
