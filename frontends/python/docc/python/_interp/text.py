"""Strings and other objects made from run-time values.

Python makes them when they are handed to it, which may be never. One whose making may raise is also made
where the source does so, by a host call.
"""

import copy
import functools
import itertools
import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.ops import arithmetic, views
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.packing import Computed, Input
from docc._staging.trace.scalar import BOOL, Scalar, kind_of
from docc.python._frames import references
from docc.python._frames.frame import LimitError
from docc.python._frames.references import Reference
from docc.python._frames.sequences import Iterator
from docc.python._host import call as host
from docc.python._host import results, stand_ins

_NO_FORMAT = object()
_MAX_TRIALS = 64
_ONLY_ITEM = operator.itemgetter(0)


def _can_change(value: values.Union) -> bool:
    return not all(kind_of(each) or values.is_constant(each) for each in value.alternatives)


def _snapshot(part: Any) -> Any:
    """The value as it is now, whatever happens to it before the result is used."""
    if isinstance(part, Tensor):
        return views.copy(part)
    if isinstance(part, Iterator):
        return state.active().call(list, part)
    if isinstance(part, Reference):  # `Deferred` has Python look at it at once.
        return part
    if hasattr(type(part), "packed"):
        packed = part.packed()
        return Computed(packed.function, [_snapshot(each) for each in packed.parts])
    if isinstance(part, values.Union):
        return (
            control.switch(part.tag, part.alternatives, _snapshot)
            if _can_change(part)
            else values.evaluated(part)
        )
    found = values.structure(part)
    return values.evaluated(part) if found is None else found.rebuild(map(_snapshot, found.parts))


class _Made(Computed):
    """An object that exists already, as the one item of a run-time list."""

    def __init__(self, held: Any) -> None:
        super().__init__(_ONLY_ITEM, [held])

    def taken_apart(self) -> values.Structure:
        return values.Structure(_Made, self.parts, _Made)


def made_now(
    function: Callable[..., Any], parts: tuple[Any, ...], sample: Any = "", *, is_repeatable: bool = False
) -> Computed:
    """`function(*parts)` by a host call, as it may run the user's code. `sample` has the result's type."""

    def in_a_list(*given: Any) -> list[Any]:
        return [function(*given)]

    in_a_list.__qualname__, in_a_list.__module__ = "Making an object", "builtins"  # For messages.
    return _Made(host.typed(in_a_list, parts, results.Opaque([sample]), is_repeatable=is_repeatable))


class Deferred(Computed):
    description = "a string or collection made from run-time values"

    def __init__(self, function: Callable[..., Any], *parts: Any) -> None:
        parts = _snapshot(parts)
        is_text = function is str or not isinstance(function, type)
        is_users = values.users_special_methods(parts) & classes.TEXT
        leaves = list(stand_ins.leaves(parts))
        is_on_heap = any(isinstance(x, Reference) and x.kind is not str for x in leaves)
        self.is_made = is_on_heap or (is_text and bool(is_users or any(isinstance(x, Input) for x in leaves)))
        if self.is_made:
            # The user's `__repr__` must run now, and once. An input or a run-time list may lead to one.
            made = made_now(function, parts)
            super().__init__(made.function, made.parts)
        else:
            super().__init__(function, parts)

    def taken_apart(self) -> values.Structure:
        def rebuild(*parts: Any) -> Deferred:
            twin = copy.copy(self)
            twin.parts = parts
            return twin

        key: Any = (type(self), self.function, len(self.parts))
        return values.Structure(key, self.parts, rebuild)

    def checked(self) -> "Deferred":
        """Raises here and now, at run time, whatever making the object raises."""

        def formatting(*given: Any) -> None:
            self.function(*given)

        formatting.__qualname__ = "Making a string or set"  # For the warning about a hot host call.
        formatting.__module__ = "builtins"
        if not self.is_made:
            host.typed(formatting, tuple(self.parts), results.Fixed(None))
        return self


class Text(Deferred):
    """One that is known to be a string."""

    may_be_native = True


def joined(*parts: str) -> str:
    """The pieces of an f-string."""
    return "".join(parts)


def is_native(value: Any) -> bool:
    return isinstance(value, Reference) and value.kind is str


def _hardest(value: Any, real: float) -> list[Any]:
    """Constants for which a format fails if it fails for this value. Raises LookupError if there are none.

    `real` stands for each float.
    """
    if isinstance(value, Scalar):  # `%c` takes no negative number.
        number = {"b": True, "i": -1, "u": -1, "f": real, "c": 1j}[value.dtype.kind]
        return [number if value.kind.weak else np.array(number)[()]]
    if isinstance(value, Text) or is_native(value):
        return [""]
    if isinstance(value, values.Union):
        return [x for each in values.alternatives(value) for x in _hardest(each, real)]
    if values.is_constant(value):
        return [value]
    if (
        type(value) is tuple
        and math.prod(map(len, parts := [_hardest(x, real) for x in value])) <= _MAX_TRIALS
    ):
        return list(itertools.product(*parts))
    raise LookupError


def _cannot_fail(function: Callable[..., Any], parts: tuple[Any, ...], real: float) -> bool:
    try:
        for given in _hardest(parts, real):
            function(*given)
    except (LookupError, TypeError, ValueError, OverflowError):
        return False
    return True


def formatted(function: Callable[..., Any], *parts: Any, template: Any = _NO_FORMAT) -> Any:
    """The string `function(*parts)`, now if the parts are constants.

    `template` is the part that holds the format. Without one, the function must take any value.
    """
    if values.is_constant(parts) and not values.users_special_methods(parts) & classes.TEXT:
        return state.evaluate_now(function, *parts)
    strings = references.native_strings()
    if strings is not None and (native := strings.made_by(function, parts, joined)) is not None:
        return native
    made = Text(function, *parts)
    if made.is_made or template is _NO_FORMAT:
        return made
    if not isinstance(template, str) or not _cannot_fail(function, parts, -1.5):
        return made.checked()
    if not _cannot_fail(function, parts, math.nan):  # `%d` takes only finite floats.
        floats = [
            x for x in stand_ins.leaves(tuple(made.parts)) if isinstance(x, Scalar) and x.dtype.kind == "f"
        ]
        finite = functools.reduce(operator.and_, (arithmetic.apply("isfinite", BOOL, x).real for x in floats))
        state.flush()
        with state.when(~finite):
            made.checked()
    return made


def with_spec(value: Any, spec: Any = "", /, convert: Callable[[Any], str] | None = None) -> Any:
    """`format(value, spec)`, as in a field of an f-string, whose `!r` is `convert`."""
    value = value if convert is None else formatted(convert, value)
    return formatted(format, value, spec, template=_NO_FORMAT if isinstance(spec, str) and not spec else spec)


def binary(function: Callable[..., Any], left: Any, right: Any) -> Any:
    """An operator whose left operand is a string or a Deferred."""
    if function is not operator.mod and state.active().loop_depth:
        references.use_native_strings()
    strings = references.native_strings() if function is not operator.mod and type(left) is str else None
    if strings and all(strings.is_text(x) or kind_of(x) for x in values.alternatives(right)):
        return state.active().call(function, strings.as_text(left), right)
    if not isinstance(left, str | Text) or function not in (operator.add, operator.mul, operator.mod):
        return Deferred(function, left, right).checked()
    return formatted(function, left, right, template=left if function is operator.mod else "")


def _has_plain_fields(template: str) -> bool:
    """Whether no field looks into its value, or takes its format from another, so that only types matter."""
    return not re.search(r"\{[^{}:]*[.\[]|\{[^{}]+\{", template)


def _native_method(function: Any, args: tuple[Any, ...], keywords: Any) -> tuple[Any] | None:
    if function.__name__ in ("join", "find", "index", "count"):
        references.use_native_strings()
    strings, trace = references.native_strings(), state.active()
    if strings is None or function.__name__ not in strings.METHODS or keywords:
        return None
    saved = trace.save()
    try:
        return (trace.call(strings.as_text(function.__self__).attribute(function.__name__), *args),)
    except UnsupportedError as error:
        if isinstance(error, LimitError) or getattr(error, "origin", None) is not None:
            raise
    trace.restore(saved)  # Python may yet join what only it can format.
    return None


def method(function: Callable[..., Any], args: tuple[Any, ...], keywords: values.Container) -> Any:
    """A call of a constant string's method."""
    template = getattr(function, "__self__", None)
    if function.__name__ == "format" and isinstance(template, str) and _has_plain_fields(template):
        named = dict(keywords.content)
        names, given = list(named), (*args, *named.values())

        def filled(*parts: Any) -> Any:
            return function(*parts[: len(args)], **dict(zip(names, parts[len(args) :], strict=True)))

        return formatted(filled, *given, template=template)
    if (native := _native_method(function, args, keywords.content)) is not None:
        return native[0]
    kind = Text if function.__name__ in ("format", "join") else Deferred
    return kind(lambda given, named: function(*given, **named), args, keywords).checked()
