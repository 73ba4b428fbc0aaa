"""Makes lists and dicts. Each starts out as a compile-time one, and is on the heap once that has not done."""

from typing import Any

from docc._errors import UnsupportedError
from docc._staging.trace import state, values
from docc._staging.trace.scalar import Scalar
from docc.python._frames import references, sequences
from docc.python._frames.frame import LimitError, NeedsHeapError, active_session
from docc.python._numpy import arguments


def build(kind: type, place: Any, parts: Any, at_compile_time: Any) -> Any:
    """A new list of the items, or dict of the pairs, that `parts()` gives. `place` is where it is written.

    `at_compile_time` makes a container of what `parts()` gives, unless that has been found not to do.
    """
    origin, known = references.origin_here(place), active_session().runtime_containers
    heap = active_session().heap
    saved, given = heap and state.active().save(), parts()
    if heap is not None and isinstance(given, references.Reference):
        return heap.new(kind, origin, given)
    if origin not in known:
        try:
            made = at_compile_time(given)
        except UnsupportedError as error:
            is_elsewhere = isinstance(error, values.ChangedAtRunTimeError) and error.origin not in (
                None,
                *known,
            )
            if is_elsewhere or isinstance(error, NeedsHeapError):
                raise
            is_outermost = isinstance(error, sequences.TooManyItemsError) and active_session().copies == 1
            if isinstance(error, LimitError) and not is_outermost:
                raise
            if heap is None:
                raise values.ChangedAtRunTimeError(values.Container(kind(), origin)) from None
            known.add(origin)  # Nothing has seen this one yet, so the rest of the trace can stay.
            state.active().restore(saved)
            return heap.new(kind, origin, parts())
        made.origin = origin
        return made
    return references.active_heap(f"A {kind.__name__} that changes in a loop").new(kind, origin, given)


def new_list(place: Any, parts: Any) -> Any:
    return build(list, place, parts, lambda given: sequences.to_list(given, active_session().inputs))


def known_key(key: Any) -> Any:
    """An index or key of a compile-time list or dict, as a constant of its own type."""
    if isinstance(key, tuple | slice) and (found := values.structure(key)) is not None:
        return found.build(*map(known_key, found.parts))
    known = arguments.constant_of(key, "index or key")
    return key.kind.python_type(known) if isinstance(key, Scalar) else known


def new_dict(place: Any, parts: Any) -> Any:
    def at_compile_time(given: Any) -> values.Container:
        pairs = [
            sequences.known_items(x, active_session().inputs, 2)
            for x in sequences.known_items(given, active_session().inputs)
        ]
        return values.Container({known_key(key): item for key, item in pairs})

    return build(dict, place, parts, at_compile_time)
