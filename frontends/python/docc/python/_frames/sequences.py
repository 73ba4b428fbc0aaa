"""What a `for` loop can run over."""

import contextlib
import functools
import operator
import types
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple

import numpy as np

from docc._core import Expr
from docc._errors import CompileError, UnsupportedError
from docc._sources import Step
from docc._staging.ops import maps, views
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import ZERO, Array, Lazy, Tensor, allocate
from docc._staging.trace.inputs import MAX_ITEMS, Inputs
from docc._staging.trace.packing import Computed, Held, Input
from docc._staging.trace.scalar import PY_INT, Scalar, as_scalar, kind_of, python_int
from docc._staging.trace.values import Container
from docc.python._frames import references, state_machines
from docc.python._frames.frame import MAX_STATEMENTS, LimitError, RetraceError, active_session
from docc.python._numpy import arguments
from docc.python._numpy.flat import Flat
from docc.python._numpy.registry import inlined

SKIPPED = object()
"""The item of a generator where its condition is false."""


class Counted(NamedTuple):
    """A sequence whose items are computed from a counter."""

    begin: Expr
    end: Expr
    item: Callable[[Expr], Any]
    skips: bool = False

    @property
    def length(self) -> Expr:
        return views.count_steps(self.begin, self.end, state.index(1))

    def at(self, position: Expr) -> Any:
        return self.item(self.begin + position)

    def unrolled(self) -> list[Any] | None:
        """The counter's values, if they are few and known."""
        count = (self.end - self.begin).constant
        return None if count is None or count > MAX_ITEMS else [self.begin + k for k in range(count)]


Consumer = Callable[[Callable[[], Any]], None]
"""Is given a function for the next item."""


def is_generator_object(value: Any) -> bool:
    return getattr(value, "kind", None) is types.GeneratorType


def prefer_generator_objects() -> None:
    """For a use of an iterator that a generator on the heap might allow. It returns if there can be none."""
    session = active_session()
    possible = set(filter(state_machines.stepper, session.generators))
    if possible and session.may_have_heap and not state.active().on_gpu:
        stateful = session.require_heap("This generator").stateful
        if not possible <= stateful:
            stateful |= possible
            raise RetraceError


class Pushed:
    """A generator's items. `run` traces its code, and calls a consumer wherever that has one."""

    def __init__(self, run: Callable[[Consumer], None]) -> None:
        self.run = run

    def __iter__(self) -> Generator[Callable[[], Any]]:
        prefer_generator_objects()
        raise UnsupportedError("This use of a generator is not compiled.", "Make a list of it first.")


Items = Counted | Pushed | Iterable[Callable[[], Any]]
"""A sequence of run-time length, a generator, or a function for each item of a sequence that is unrolled."""
Check = Callable[[], None]


class Range(values.Dynamic):
    description = "a range"

    def __init__(self, start: Expr, stop: Expr, step: Expr) -> None:
        self.start, self.stop, self.step = start, stop, step

    def predates(self, stamp: int) -> bool:
        return all(state.builder().predates(part, stamp) for part in (self.start, self.stop, self.step))

    @property
    def length(self) -> Expr:
        return views.count_steps(self.start, self.stop, self.step)

    def counted(self) -> Counted:
        if self.step.constant == 1:
            return Counted(self.start, self.stop, python_int)
        return Counted(ZERO, self.length, self._item)

    def _item(self, position: Expr) -> Any:
        value = self.start + position * self.step
        if self.step.constant is None:
            # A product of unknowns is beyond the prover, so it is told where the value lies.
            forward = state.decide(self.step > 0)
            low, high = (
                state.select(forward, self.start, self.stop + 1),
                state.select(forward, self.stop - 1, self.start),
            )
            state.builder().assume((low <= value) & (value <= high))
        return python_int(value)

    def to_array(self) -> Any:
        return state.active().call(np.arange, *map(python_int, (self.start, self.stop, self.step)))


class Iterator(values.Dynamic):
    """What `enumerate`, `zip`, `reversed` or a generator expression gives. It can be run through once."""

    description = "an iterator"

    def __init__(self, content: Items, *sources: Any) -> None:
        self._content: Items | None = content
        self._checks = [watch(each) for each in sources]
        self._stamp = state.builder().stamp()
        self._depth = state.active().loop_depth

    def predates(self, stamp: int) -> bool:
        return self._stamp < stamp

    def check(self) -> None:
        for each in self._checks:
            each()

    def watch(self) -> Check:
        return self.check

    def take(self) -> Items:
        content, self._content = self._content, None
        state.active().undo.append((self, lambda: setattr(self, "_content", content)))
        if content is None or self._depth != state.active().loop_depth:
            prefer_generator_objects()
            raise UnsupportedError(
                "An iterator is run through more than once.", "Create it where it is used."
            )
        self.check()
        return content


def nested_if(test: Expr, item: Callable[[], Any]) -> "Nested":
    """Stands for `item()` if the test holds. Unlike a branch, this can give the items of an inner `for`."""
    once = Counted(ZERO, state.let(state.select(test, 1, 0)), lambda _: item(), skips=True)
    return Nested(Iterator(once))


def changed_under_loop(kind: type) -> UnsupportedError:
    return UnsupportedError(f"A {kind.__name__} changes while a loop runs over it.", "Loop over a copy.")


def watch(value: Any) -> Check:
    """What it returns refuses the code if a list or dict behind the value has grown or shrunk since."""
    if isinstance(value, values.Union):
        if not any(isinstance(x, Container) or hasattr(type(x), "watch") for x in value.alternatives):
            return lambda: None
        before, message = _length(value), state.template_of(changed_under_loop(list))
        return lambda: state.require(_length(value).eq(before), CompileError, message)
    if not isinstance(value, Container):
        return value.watch() if hasattr(type(value), "watch") else lambda: None

    def extent() -> Any:
        return len(value.content) if isinstance(value.content, list) else list(value.content)

    first = extent()

    def check() -> None:
        if extent() != first:
            raise changed_under_loop(type(value.content))

    return check


def _length(value: Any) -> Expr:
    return as_scalar(state.active().call(len, value)).real


class DictView(values.Dynamic):
    """What a dict's `keys`, `values` or `items` gives."""

    def __init__(self, mapping: Any, name: str) -> None:
        self.mapping, self.name = mapping, name
        self.description = f"the {name} of a dict"

    def predates(self, stamp: int) -> bool:
        return values.predates(self.mapping, stamp)

    def item_for(self, key: Any) -> Any:
        if self.name == "keys":
            return key
        found = self.mapping.content[key] if isinstance(self.mapping, Container) else self.mapping.item(key)
        return found if self.name == "values" else (key, found)

    def watch(self) -> Check:
        return watch(self.mapping)

    def packed(self) -> Computed:
        return Computed(operator.methodcaller(self.name), [self.mapping])


class Nested(NamedTuple):
    """Stands in a sequence for all the items of another: those of a generator's inner `for`."""

    items: Iterator


class ArrayList(values.Dynamic):
    """A list of run-time length that a comprehension made. It is held in an array, and cannot be changed."""

    description = "a list whose length is known only at run time"

    def __init__(self, array: Array, python_type: type | None) -> None:
        self._array = array
        self.origin: Any = None
        self._python_type = python_type
        """That of the items, where they are Python's own numbers."""
        self.length = array.shape[0]

    def predates(self, stamp: int) -> bool:
        return values.predates(self._array, stamp)

    def _item(self, element: Any) -> Any:
        if not self._python_type:
            return element
        item = state.active().call(self._python_type, element)
        # The conversion is ours. In Python the item is no new object, which matters for a NaN.
        return Scalar(item.kind, *item.carrier) if isinstance(item, Scalar) and item.origin else item

    def to_array(self) -> Array:
        return views.copy(self._array)

    def packed(self) -> Computed:
        return Computed(np.ndarray.tolist if self._python_type else list, [self._array])

    def counted(self) -> Counted:
        return Counted(
            ZERO, self.length, lambda at: self._item(arguments.unwrap(views.take(self._array, 0, at)))
        )


def _model(sequence: Counted, length: Expr) -> tuple[Tensor, type | None] | None:
    """An item as an array, and its type if it is a Python number; if one array can stand for all items."""
    with state.loop(0, length, users=True) as position:
        item = sequence.at(position)
        kind = kind_of(item)
        # An array that others hold too would have to go in by reference.
        if kind or (isinstance(item, Lazy) and item.ndim):
            return arguments.as_tensor(item), kind.python_type if kind and kind.weak else None
    return None


def collect(sequence: Counted, check: Check) -> ArrayList:
    """Stores the items, which must be numbers of one type or new arrays of one shape."""
    trace = state.active()
    length, saved, stamp = sequence.length, trace.save(), trace.builder.stamp()
    model, weak = (None if sequence.skips else _model(sequence, length)) or (None, None)
    trace.restore(saved)
    fixed = model is not None and all(trace.builder.predates(n, stamp) for n in model.shape)
    # NumPy makes a 1-d float64 array of an empty list.
    if (
        not model
        or not fixed
        or not ((model.dtype == np.float64 and not model.ndim) or state.speculate(length > 0))
    ):
        raise UnsupportedError(
            "The items of this list cannot be kept in one array.", "Fill an array in a loop."
        )
    array, changes = allocate(model.dtype, [length, *model.shape]), len(trace.undo)
    with state.loop(0, length, users=True) as position, references.may_collect():
        maps.assign(views.take(array, 0, position), arguments.as_tensor(sequence.at(position)))
        check()
    control.forbid_changes(changes, stamp)
    return ArrayList(array, weak)


def thunks(items: Iterable[Any]) -> list[Callable[[], Any]]:
    return [lambda item=item: item for item in items]  # type: ignore[misc]


def _either(value: values.Union, inputs: Inputs) -> Counted:
    """One loop for all that the value may be. Each item has the type that goes with that."""

    def length(one: Any) -> Scalar:
        if isinstance(one, Iterator):
            raise UnsupportedError(
                "Which iterator this is depends on the path taken.", "Make a list of each of them."
            )
        found = iterate(one, inputs)
        return Scalar(PY_INT, found.length if isinstance(found, Counted) else state.index(len(list(found))))

    def item(one: Any, at: Expr) -> Any:
        found = iterate(one, inputs)
        if isinstance(found, Counted):
            return found.at(at)
        options = list(found)
        if not options:
            state.fail(AssertionError, "an empty sequence has no items")
        return control.switch(at, options, lambda option: option())

    def each(use: Callable[[Any], Any]) -> Any:
        return control.switch(value.tag, value.alternatives, use)

    return Counted(ZERO, state.let(as_scalar(each(length)).real), lambda at: each(lambda one: item(one, at)))


@inlined
def by_next(take: Any) -> Any:
    """The items of an iterator of the user's, whose `__next__` this is."""
    while True:
        try:
            item = take()
        except StopIteration:
            return
        yield item


def iterate(value: Any, inputs: Inputs) -> Items:
    if isinstance(value, values.Union):
        return _either(value, inputs)
    references.prefer_heap_if_long(value)
    if isinstance(value, DictView) and hasattr(value.mapping, "viewed"):
        return value.mapping.viewed(value.name)  # type: ignore[no-any-return]
    if isinstance(value, DictView):
        return transform(iterate(value.mapping, inputs), value.item_for)
    if isinstance(value, range):
        value = Range(*(state.index(part) for part in (value.start, value.stop, value.step)))
    if isinstance(value, values.Dynamic) and (counted := getattr(value, "counted", None)):
        return counted()  # type: ignore[no-any-return]
    if isinstance(value, Flat):
        flat = value
        flat.start()
        return Counted(ZERO, flat.length, lambda at: flat.item(python_int(at)))
    if type(value) is Input and type(value.example) is range:
        parts = (inputs.follow(value, Step.ATTRIBUTE, name, value.name) for name in ("start", "stop", "step"))
        return Range(*map(arguments.as_index, parts)).counted()
    if type(value) is Input and type(value.example) is dict:
        value = tuple(inputs.mapping(value))
    if isinstance(value, Iterator):
        return value.take()
    if isinstance(value, Tensor):
        if not value.ndim:
            state.fail(TypeError, "iteration over a 0-d array")
        array = value.materialize()
        return Counted(ZERO, array.shape[0], lambda at: arguments.unwrap(views.take(array, 0, at)))
    if isinstance(value, Held) and hasattr(value.example, "_fields"):
        return thunks([state.active().call(operator.getitem, value, k) for k in range(len(value.example))])
    if type(value) is Input and type(value.example) in (list, tuple):
        value = tuple(inputs.items(value))
    if isinstance(value, Container):
        check, count = watch(value), len(value.content)

        def item(k: int) -> Any:
            check()
            return value.content[k] if isinstance(value.content, list) else list(value.content)[k]

        return [lambda k=k: item(k) for k in range(count)]
    if type(value) is str and (text := references.as_run_time_string(value, is_needed=False)) is not None:
        return text.counted()  # type: ignore[no-any-return]
    if isinstance(value, tuple | str | bytes | frozenset):
        return thunks(value)
    if value is None or kind_of(value):
        state.fail(TypeError, f"{values.describe(value)} is not iterable")
    kind = type(value.example) if type(value) is Input else getattr(value, "kind", None)
    if isinstance(kind, type) and classes.is_users_function(getattr(kind, "__iter__", None)):
        found = state.active().call(iter, value)
        if not isinstance(found, Iterator) and not is_generator_object(found):
            found = state.active().call(by_next, state.active().call(getattr, found, "__next__"))
        return iterate(found, inputs)
    raise UnsupportedError(
        f"A loop over {values.describe(value)} is not compiled.", "Use a range, an array or a tuple."
    )


def numbered_from(inputs: Inputs, value: Any, start: Any) -> Iterator:
    """Pairs of a position and its item, without the first `start` of them."""
    found = iterate(value, inputs)
    if not isinstance(found, Counted) or found.skips:
        raise UnsupportedError(f"A loop over {values.describe(value)} cannot be resumed.", "Use an array.")
    skipped = state.minimum(state.maximum(arguments.as_index(start), 0), found.length)
    begin = state.let(found.begin + skipped, "begin")
    return Iterator(
        Counted(begin, found.end, lambda at: (python_int(at - found.begin), found.item(at))), value
    )


class TooManyItemsError(LimitError):
    """Nested comprehensions are too large to unroll. The outermost may yet make a run-time list or dict."""

    def __init__(self) -> None:
        super().__init__(f"Unrolled, this makes over {MAX_STATEMENTS} items.", "Use a list or an array.")


@contextlib.contextmanager
def _copied(times: int) -> Generator[None]:
    session = active_session()
    before, session.copies = session.copies, times
    try:
        yield
    finally:
        session.copies = before


def each_item(
    value: Any, inputs: Inputs, expected: int | None = None, *, copies: int | None = None
) -> Generator[Any]:
    """The items of a sequence whose length is known, or else is checked to be `expected`.

    Each is traced when it is asked for. `copies` is the number of items of the `for` clauses before this.
    """
    sequence, check, copies = iterate(value, inputs), watch(value), copies or active_session().copies
    if isinstance(sequence, Counted):
        length = sequence.length
        if expected is not None and not sequence.skips:
            state.require(
                length.eq(expected), ValueError, f"cannot unpack {{}} values into {expected}", length
            )
            length = state.index(expected)
        count = arguments.constant_of(python_int(length), "length of the sequence")
        if count > MAX_ITEMS:
            raise UnsupportedError(
                f"A list or tuple of over {MAX_ITEMS} items is not compiled.", "Use an array."
            )
        sequence = [functools.partial(sequence.at, state.index(k)) for k in range(count)]
    if isinstance(value, Iterator) and isinstance(sequence, list):
        if copies > 1 and copies * len(sequence) > MAX_STATEMENTS:
            raise TooManyItemsError
        copies *= len(sequence)
    for thunk in sequence:
        with _copied(copies):
            item = thunk()
        if isinstance(item, Nested):
            yield from each_item(item.items, inputs, copies=copies)
        elif isinstance(item, values.Union) and any(each is SKIPPED for each in item.alternatives):
            raise UnsupportedError(
                "The length of this list depends on run-time values.", "Use an array and a mask."
            )
        elif item is not SKIPPED:
            yield values.evaluated(item)
        check()


def known_items(value: Any, inputs: Inputs, expected: int | None = None) -> list[Any]:
    return list(each_item(value, inputs, expected))


def transform(
    source: Items, function: Callable[[Any], Any], *, skips: bool = False, nests: bool = False
) -> Items:
    """The sequence of `function` of each item. The flags say whether it may give SKIPPED or a Nested."""

    def apply(item: Any) -> Any:
        if isinstance(item, values.Union) and any(each is SKIPPED for each in item.alternatives):
            if not nests:
                return control.switch(item.tag, item.alternatives, apply)
            is_there = item.tag.ne(item.alternatives.index(SKIPPED))
            return nested_if(is_there, lambda: function(values.narrow(item, lambda x: x is not SKIPPED)))
        if isinstance(item, Nested):
            return Nested(
                Iterator(transform(item.items.take(), function, skips=skips, nests=nests), item.items)
            )
        return item if item is SKIPPED else function(item)

    if isinstance(source, Pushed):
        return Pushed(lambda consume: source.run(lambda item: consume(lambda: apply(item()))))
    if not isinstance(source, Counted):
        found = (functools.partial(lambda item: apply(item()), item) for item in source)
        return list(found) if isinstance(source, list) else found
    return Counted(
        source.begin, source.end, lambda at: apply(source.item(at)), source.skips or skips or nests
    )


def to_list(value: Any, inputs: Inputs) -> Container | ArrayList:
    """Raises UnsupportedError where only a run-time list will do."""
    if type(value) is tuple and values.is_constant(value):
        return Container(list(value))
    sequence = iterate(value, inputs)
    if isinstance(sequence, Counted) and sequence.unrolled() is None:
        return collect(sequence, watch(value))
    return Container(known_items(Iterator(sequence, value), inputs))
