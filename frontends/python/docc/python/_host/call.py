"""Traces a host call."""

import functools
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._errors import NeedsPythonError, UnsupportedError
from docc._staging.trace import control, packing, state, values
from docc._staging.trace.array import Array, Storage, Tensor
from docc._staging.trace.inputs import is_trusted
from docc._staging.trace.packing import Computed, Held, Input
from docc._staging.trace.scalar import PY_INT, Scalar, kind_of
from docc.python._frames import references, sequences
from docc.python._frames.frame import Function, active_inputs, active_session
from docc.python._host import effects, lapack, library, results, stand_ins, users_code
from docc.python._host.site import Site
from docc.python._numpy.flat import Flat

_SHORT_LIST = 8
_OVERLAPPING = ("as_strided", "sliding_window_view", "broadcast_to", "broadcast_arrays")


class _Context:
    """What the host calls of one trace share."""

    def __init__(self) -> None:
        self.start: _core.Mark | None = None
        self.sizes = stand_ins.Sizes()
        self.kept: set[Storage] = set()
        """Memory that Python objects may hold on to."""
        self.read: dict[int, list[str]] = {}
        """By an input's position, the attributes that are read from it when the call starts."""
        self.changed: dict[int, str] = {}
        """By an input's position, a method that is called on it for its effect."""
        self.may_fail_late = True


_contexts: weakref.WeakKeyDictionary[state.Trace, _Context] = weakref.WeakKeyDictionary()


def _context(trace: state.Trace | None = None) -> _Context:
    return _contexts.setdefault(trace or state.active(), _Context())


def refuse_early(trace: state.Trace) -> None:
    """Refuses now what might fail at run time, when it could be too late to fall back."""
    _context(trace).may_fail_late = False


def begin(arguments: tuple[Any, ...]) -> None:
    """Notes the start of the compiled function."""
    if any(map(is_library_object, stand_ins.leaves(arguments))):
        keep(arguments)
    effects.begin()
    _context().start = state.builder().mark()


def note_attribute(owner: Input, name: str, found: Any) -> None:
    """The attribute is read when the call starts, so no host call may change it."""
    names = _context().read.setdefault(owner.position, [])
    if name not in names:
        names.append(name)
    keep(found)
    _check_unchanged(owner)


def _check_unchanged(owner: Input) -> None:
    context = _context()
    names, method = context.read.get(owner.position), context.changed.get(owner.position)
    if names and method and not context.may_fail_late:
        raise UnsupportedError(
            f"{method} may change the attribute '{names[0]}', which compiled code also reads.",
            "Make this call outside the compiled function.",
        )


def keep(value: Any) -> None:
    """Notes that Python objects hold on to the arrays in the value."""
    _context().kept |= {x.storage for x in stand_ins.leaves(value) if isinstance(x, Array)}


def is_library_object(value: Any) -> bool:
    return isinstance(value, Held) or (isinstance(value, Input) and library.owns(type(value.example)))


def refusal(arguments: Sequence[Any]) -> UnsupportedError | None:
    """Why these cannot be the arguments of a host call."""
    for each in stand_ins.leaves(tuple(arguments)):
        example = each.example if isinstance(each, Input) else each
        is_users = callable(example) and not library.owns(example) and not is_trusted(example)
        is_users = (is_users and not isinstance(example, type)) or isinstance(example, functools.partial)
        if isinstance(each, Function) or is_users or isinstance(example, np.vectorize):
            return UnsupportedError(
                "A function of yours cannot be handed to NumPy or SciPy from compiled code.",
                "Make this call outside the compiled function. It can be given a compiled function.",
            )
        known = (
            Input | Flat | sequences.Range | sequences.ArrayList | sequences.DictView | references.Reference
        )
        if isinstance(each, values.Dynamic) and not isinstance(each, known):
            return UnsupportedError(
                f"{values.subject(each)} cannot be handed to a function that is not compiled.",
                "Pass numbers, arrays, and tuples or lists of them.",
            )
    return None


def _plain(value: Any, *, copy_lists: bool = True) -> Any:
    """The value in terms that can be packed."""
    if isinstance(value, sequences.Range):
        return Computed(range, [Scalar(PY_INT, part) for part in (value.start, value.stop, value.step)])
    if isinstance(value, sequences.ArrayList | sequences.DictView):
        return value.packed()
    if isinstance(value, references.Reference):
        return value.for_host()
    if isinstance(value, Flat):
        return value.to_array()
    if isinstance(value, Tensor):
        return value.materialize()
    if copy_lists and _is_short_list(value):  # Its items have types of their own, and may be arrays.
        value = values.Container(active_inputs().items(value))
    found = values.structure(value)
    return value if found is None else found.rebuild(_plain(x, copy_lists=copy_lists) for x in found.parts)


def _is_short_list(value: Any) -> bool:
    return type(value) is Input and type(value.example) is list and len(value.example) <= _SHORT_LIST


def python_type(value: Any) -> type:
    if isinstance(value, Input):
        return type(value.example)
    kind = kind_of(value)
    return kind.python_type if kind else np.ndarray if isinstance(value, Tensor) else type(value)


def _refuse_in_a_part(function: Any, arguments: Sequence[Any]) -> None:
    """Its driver makes the call for less, and needs no type for the result."""
    if active_session().is_part:
        callee = library.Callee(function, python_type(arguments[0]) if arguments else None)
        raise UnsupportedError(f"{callee.title} is not compiled.", "Move it out of the innermost loops.")


def call(function: Any, args: Sequence[Any], keywords: dict[str, Any], *, used: bool = True) -> Any:
    """`function(*args, **keywords)`, which Python computes at run time."""
    arguments = (*args, *keywords.values())
    if (error := refusal(arguments)) is not None:
        raise error
    if isinstance(function, np.ufunc) and values.is_constant(arguments) and all(map(kind_of, arguments)):
        return state.evaluate_now(function, *args, **keywords)
    _refuse_in_a_part(function, arguments)
    may_keep = bool(args) and isinstance(args[0], Held)
    if may_keep and isinstance(function, library.Member):
        values.freeze(arguments)
        for each in stand_ins.leaves(arguments):
            if isinstance(each, references.Reference):  # The object would keep a copy.
                each.refuse("Giving it to an object of a library's")
    if "linalg" in str(getattr(function, "__module__", "")):
        state.active().shares_cores = True
    if library.Callee(function, None).changes_lists:
        for each in arguments:
            _require_real_list(each)
    state.flush()
    plain = _plain(arguments, copy_lists=used or not may_keep)
    return control.each_type(functools.partial(_call, function, list(keywords), used), plain)


def aliases_in(arguments: tuple[Any, ...]) -> set[Storage]:
    """All that may share memory with the arrays among the arguments."""
    return {alias for x in stand_ins.leaves(arguments) if isinstance(x, Array) for alias in x.storage.aliases}


def _refuse_callbacks(callee: library.Callee, given: Sequence[Any]) -> None:
    """A trial would run the user's code early, and the real call could change what has been read already."""
    for each in given:
        if isinstance(each, Input) and (name := users_code.callback_in(each.example)) is not None:
            raise NeedsPythonError(
                f"{callee.title} may call {name}, which is in {each.description}.",
                "Make this call outside the compiled function, and pass its result in.",
            )


def _is_repeatable(callee: library.Callee, arguments: tuple[Any, ...], names: list[str]) -> bool:
    given = list(stand_ins.leaves(arguments))
    # An object from a host call leads to something of the caller's only if that call was not repeatable.
    if any(type(x) is Input or library.is_random(x) for x in given):
        return False
    is_own_generator = (
        callee.is_method and isinstance(arguments[0], Held) and library.is_random(arguments[0].example)
    )
    if not (callee.only_computes or is_own_generator or callee.function is np.random.default_rng):
        return False
    if all(each.stamp >= 0 for each in aliases_in(arguments)):  # What it may write is the call's own.
        return True
    if callee.is_method:
        return callee.is_pure_method
    if not (callee.makes_new_arrays(has_objects=False) or callee.is_pure_numpy):
        return False
    positional = callee.parameters(len(arguments) - len(names))
    return positional is not None and not any(map(_may_reuse, [*positional, *names]))


def _call(function: Any, names: list[str], used: bool, arguments: tuple[Any, ...]) -> Any:
    context, given = _context(), list(stand_ins.leaves(arguments))
    callee = library.Callee(function, python_type(arguments[0]) if arguments else None)
    callee.check()
    site = Site(callee, names, state.active().stack)
    site.is_repeatable = _is_repeatable(callee, arguments, names)
    only_looks = isinstance(function, library.Member) and not function.called
    if not only_looks:
        _refuse_callbacks(callee, given)
    site.copies = [k for k, each in enumerate(arguments) if isinstance(each, values.Container | Computed)]
    objects = [x for x in given if isinstance(x, Input) and not library.is_random(x.example)]
    aliases = aliases_in(arguments)
    receiver = results.Receiver(aliases | {x for kept in context.kept if objects for x in kept.aliases})
    read: results.Reader = lambda: None  # noqa: E731
    is_plain = not objects and not any(isinstance(x, packing.OnHeap) for x in given)
    site.is_type_known = (is_plain and callee.has_type_rule) or not (used or site.copies)
    if used:
        has_objects = any(type(x.example) is not list for x in objects)
        site.result, site.expected = _result_type(callee, arguments, names, has_objects=has_objects)
        read = site.result.declare(receiver)
    watched = tuple(x for x in objects if not isinstance(x, Held))
    site.watched = [context.read.setdefault(x.position, []) for x in watched]
    if watched and watched[0] is arguments[0] and isinstance(function, library.Member) and not used:
        context.changed[watched[0].position] = callee.title
        _check_unchanged(watched[0])
    packing.host_call(site, (_count(), watched, arguments), receiver.outputs)
    result = read()
    context.sizes.made += receiver.made
    if objects or any(isinstance(x, Held) for x in stand_ins.leaves(result)):
        context.kept |= receiver.aliases
    return result


def typed(
    function: Any,
    arguments: tuple[Any, ...],
    result: results.Type,
    aliases: Iterable[Storage] = (),
    *,
    is_repeatable: bool = True,
) -> Any:
    """A host call whose result is known to have this type, and to share memory only with `aliases`.

    It is not repeatable if it runs code of the user's.
    """
    _refuse_in_a_part(function, arguments)
    site = Site(
        library.Callee(function, python_type(arguments[0]) if arguments else None), [], state.active().stack
    )
    site.result, receiver = result, results.Receiver(set(aliases))
    site.expected, site.is_repeatable = "the code was compiled for another type", is_repeatable
    read = result.declare(receiver)
    packing.host_call(site, (_count(), (), arguments), receiver.outputs)
    return read()


def sample(value: Any) -> Any:
    """A small Python object of the type of a traced value."""
    return stand_ins.stand_in(_plain(value), _context().sizes)


def _require_real_list(value: Any) -> None:
    """Python must get the list itself, rather than a copy, and compiled code must see what it does."""
    for each in values.alternatives(value):
        if isinstance(each, values.Container | sequences.ArrayList) and each.origin is not None:
            raise values.ChangedAtRunTimeError(each)
        if isinstance(each, values.Container | sequences.ArrayList) or (
            isinstance(each, references.Reference) or (type(each) is Input and isinstance(each.example, list))
        ):
            raise UnsupportedError(
                "A library's function cannot change a list in compiled code.", "Use an array."
            )


def _count() -> Any:
    """How often this run has got here, in a loop."""
    start, out = _context().start, state.builder()
    if not state.active().loop_depth or state.active().in_recursion or start is None:
        return 0
    with state.reopened(start):
        cell = state.cell("index", "host_calls", 0)
    out.store(cell, (), cell.load() + 1)
    return Scalar(PY_INT, cell.load())


class _Never(results.Type):
    """That of a call which is expected to raise."""

    def declare(self, receiver: results.Receiver) -> results.Reader:
        return state.end_path

    def take(self, value: Any, items: list[Any]) -> bool:
        return False


def refuse_untyped(trace: state.Trace) -> None:
    """Refuses a finished trace in which all the trials of some call have raised, as the real call may not.

    It is usual that a trial raises for one of an argument's types, such as that of a list which stayed empty.
    """
    functions = (effects.host_function(trace, k) for k in range(len(trace.host_sites)))
    sites = [each for each in functions if isinstance(each, Site)]
    with_type = {(site.title, site.stack) for site in sites if not isinstance(site.result, _Never)}
    for site in sites:
        if (site.title, site.stack) not in with_type:
            trace.stack = tuple(site.stack)
            raise _untyped(site.title, site.expected)


def _untyped(title: str, problem: str) -> UnsupportedError:
    return UnsupportedError(f"{title} is not compiled, and {problem}.", "Check the call.")


def _pin(expressions: Sequence[_core.Expr]) -> None:
    for each in expressions:
        if each.constant is None:
            state.pin(each)


def _result_type(
    callee: library.Callee, arguments: tuple[Any, ...], names: list[str], *, has_objects: bool
) -> tuple[results.Type, str]:
    if callee.returns_none:
        return results.Fixed(None), "the code was compiled for None"
    if callee.has_outside_effects:
        raise UnsupportedError(
            f"The type of what {callee.title} returns cannot be known before it runs.",
            "Call it outside the compiled function, and pass its result in.",
        )
    routine, rest = callee.function, list(arguments)
    if routine == library.Member("__call__") and library.is_lapack(getattr(arguments[0], "example", None)):
        called, *rest = arguments
        routine = called.example if isinstance(called, Held) else active_inputs().pin(called)
    if library.is_lapack(routine):
        return lapack.result_type(routine, rest, names), "its signature says otherwise"
    given, context = list(stand_ins.leaves(arguments)), _context()
    # Flags such as `return_counts` decide the type.
    _pin([x.real for x in given if isinstance(x, Scalar) and x.dtype.kind == "b"])
    if callee.is_counted:
        _pin(stand_ins.extents(arguments) if callee.name == "unstack" else stand_ins.integers(arguments))
    outcome = stand_ins.run(callee, arguments, names, context.sizes)
    if isinstance(outcome, Exception):
        problem = f"its type could not be found, as a trial call raised {type(outcome).__name__}: {outcome}"
        if not context.may_fail_late:
            raise _untyped(callee.title, problem)
        _pin([*stand_ins.extents(arguments), *stand_ins.integers(arguments)])
        return _Never(), problem
    if isinstance(outcome.result, list) and callee.name == "tolist":
        return results.Opaque(outcome.result), "the code was compiled for a list"
    is_new = callee.makes_new_arrays(has_objects=has_objects) and not any(map(_may_reuse, names))
    overlapping = callee.name in _OVERLAPPING or any(
        isinstance(x, Array) and x.overlaps_itself for x in given
    )
    found = results.type_of(outcome.result, outcome.arrays, is_new=is_new, overlapping=overlapping)
    found = results.real_or_complex(found) if callee.is_real_or_complex else found
    return found, f"the code was compiled for {results.describe(outcome.result)}"


def _may_reuse(keyword: str) -> bool:
    return keyword in ("out", "copy") or keyword.startswith("overwrite")
