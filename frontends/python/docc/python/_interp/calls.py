"""Calls: inlines Python functions, hands those that we know to their lowerings, and the rest to Python."""

import ast
import builtins
import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from docc import _code
from docc._errors import NeedsPythonError, UnsupportedError
from docc._sources import MISSING, Step
from docc._staging.trace import classes, control, state, values
from docc._staging.trace.array import Tensor
from docc._staging.trace.inputs import Inputs
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import Scalar, kind_of
from docc._staging.trace.values import Container
from docc.python._frames import liveness, patterns, references, sequences, size, source
from docc.python._frames.frame import (
    MAX_STATEMENTS,
    Frame,
    Function,
    LimitError,
    Method,
    RetraceError,
    Session,
    active_session,
    global_lookup,
)
from docc.python._host import call as host
from docc.python._host import library, numba_calls
from docc.python._interp import (
    errstate,
    exceptions,
    expressions,
    generators,
    helpers,
    identity,
    instances,
    members,
    objects,
    statements,
    text,
)
from docc.python._numpy import arguments, registry

MAX_DEPTH = 32
# NumPy turns a larger list of lists into an array faster than the dispatcher can read its items one by one.
_MAX_LIST_ITEMS = 4096
_CONVERSIONS = {
    f"__{name}__" for name in ("int", "index", "float", "complex", "round", "floor", "ceil", "trunc", "iter")
}
_CONCURRENCY = frozenset(["asyncio", "concurrent", "multiprocessing", "queue", "threading"])
_INLINE_SPECIAL_METHODS = (abs, all, any, bool, divmod, len, max, min, pow, sorted, sum)


class _NestingError(LimitError, NeedsPythonError):
    """A function comes to call its own code, and cannot be compiled as a recursive one."""


class Discarded(NamedTuple):
    """A function whose result is not used, so that a host call need not know its type."""

    function: Any


def user_function(found: Input, inputs: Inputs) -> Function:
    """Any function with the same code and module will do. Its closure and defaults are read at each call."""
    code = inputs.follow(found, Step.ATTRIBUTE, "__code__", "code", exact=True)
    module = inputs.follow(found, Step.ATTRIBUTE, "__globals__", "globals", exact=True)
    if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
        raise UnsupportedError(f"{code.co_name} is a coroutine.", "Make it a plain function.")

    if active_session().may_split and str(module.get("__name__")).partition(".")[0] in _CONCURRENCY:
        raise UnsupportedError(
            f"{code.co_qualname} reads what other threads change.", "Move it out of the innermost loops."
        )
    active_session().expect_statements(size.compiled(code, MAX_STATEMENTS))
    inputs.mentioned.update(_code.names(code))
    active_session().free_variables.update(code.co_freevars)

    def cell_of(name: str) -> Any:
        return inputs.follow(found, Step.ATTRIBUTE, "__closure__", "closure")[code.co_freevars.index(name)]

    def assign_outer(name: str, value: Any, is_global: bool) -> None:
        heap = references.active_heap("Assigning to a global" if is_global else "nonlocal")
        heap.assign_outside(module if is_global else cell_of(name), name, value)

    def outer(name: str, *, exact: bool = False) -> Any:
        if name not in code.co_freevars:
            return global_lookup(inputs, module, name)
        value = inputs.follow(cell_of(name), Step.CELL, None, name, exact=exact)
        return (
            value if value is not MISSING else state.fail(NameError, f"free variable '{name}' has no value")
        )

    def default(name: str, from_end: int | None) -> Any:
        attribute = "__kwdefaults__" if from_end is None else "__defaults__"
        given = inputs.follow(found, Step.ATTRIBUTE, attribute, f"{code.co_name}.{attribute}")
        if from_end is None:
            return MISSING if given is None else inputs.follow(given, Step.GLOBAL, name, name)
        return given[-from_end] if from_end <= len(given or ()) else MISSING

    if code is errstate.WRAPPER:
        errstate.check(outer("self", exact=True))
        function = _library_function(_forwarding(outer("func")))
    else:
        node, filename, _ = source.definition(code, module)
        function = Function(patterns.without_matches(node), filename, code.co_qualname, outer, default)
        function.assign_outer, function.source = assign_outer, found
    function.stamp = -1
    return function


def _forwarding(function: Any) -> Any:
    def forward(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return forward


def _library_function(function: types.FunctionType) -> Function:
    """One of ours, whose globals and defaults never change."""
    code = function.__code__
    cells = {
        name: cell.cell_contents
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
    }
    names = {**vars(builtins), **function.__globals__, **cells}

    def default(name: str, from_end: int | None) -> Any:
        if from_end is None:
            return (function.__kwdefaults__ or {}).get(name, MISSING)
        given = function.__defaults__ or ()
        return given[-from_end] if from_end <= len(given) else MISSING

    made = Function(source.own_definition(code), None, "", names.__getitem__, default)
    made.has_array_loops = function in registry.WITH_ARRAY_LOOPS
    return made


def _bind(function: Function, args: Sequence[Any], keywords: dict[str, Any]) -> control.Variables:
    spec, keywords = function.node.args, dict(keywords)
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
    bound = dict(zip(positional, args, strict=False))
    if spec.vararg:
        bound[spec.vararg.arg] = tuple(args[len(positional) :])
    elif len(args) > len(positional):
        state.fail(
            TypeError,
            f"{function.name}() takes {len(positional)} positional arguments but {len(args)} were given",
        )
    for name in [each.arg for each in (*spec.args, *spec.kwonlyargs) if each.arg in keywords]:
        if name in bound:
            state.fail(TypeError, f"{function.name}() got multiple values for argument '{name}'")
        bound[name] = keywords.pop(name)
    if spec.kwarg:
        bound[spec.kwarg.arg] = Container({name: values.evaluated(value) for name, value in keywords.items()})
    elif keywords:
        state.fail(
            TypeError, f"{function.name}() got an unexpected keyword argument '{next(iter(keywords))}'"
        )
    for name in [*positional, *(each.arg for each in spec.kwonlyargs)]:
        if name not in bound:
            bound[name] = function.default(
                name, len(positional) - positional.index(name) if name in positional else None
            )
            if bound[name] is MISSING:
                state.fail(TypeError, f"{function.name}() is missing the argument '{name}'")
    return bound


def inline(session: Session, function: Function, variables: control.Variables) -> Any:
    """Traces a call whose parameters are bound."""
    if liveness.of(function.node).is_generator:
        given = {name: values.evaluated(value, name) for name, value in variables.items()}
        if session.heap is not None and function.node in session.heap.stateful:
            return session.heap.start_generator(function, given)
        return generators.start(session, function, functools.partial(_run, session, function, given))
    if session.heap is not None and function.node in session.heap.recursive:
        return session.heap.recursions.call(function, variables, functools.partial(_run, session, function))
    if function.filename is not None and any(map(function.is_same, session.calls)):
        if not session.may_have_heap or state.active().on_gpu:
            raise _NestingError(
                f"{function.name} calls itself, and recursion is not compiled here.", "Rewrite it as a loop."
            )
        session.require_heap("Recursion").recursive.add(function.node)
        raise RetraceError
    return _run(session, function, variables)


def _run(
    session: Session,
    function: Function,
    variables: control.Variables,
    consume: sequences.Consumer | None = None,
) -> Any:
    node, trace = function.node, state.active()
    if len(session.calls) >= MAX_DEPTH:
        kind = _NestingError if any(each.node is node for each in session.calls) else LimitError
        raise kind(f"Calls are nested more than {MAX_DEPTH} deep.", "Flatten the outermost ones.")
    caller = trace.stack
    frame = Frame(
        session, function, {name: values.evaluated(value, name) for name, value in variables.items()}
    )

    def body() -> control.Variables:
        if isinstance(node, ast.Lambda):
            return {"": expressions.evaluate(frame, node.body)}
        last = node.body[-1]
        if not isinstance(last, ast.Return) or last.value is None:
            statements.execute(frame, node.body)
            return {"": None}
        statements.execute(frame, node.body[:-1])
        session.count_statement()
        return {"": expressions.evaluate(frame, last.value)}

    frame.consume = consume
    session.calls.append(function)
    in_users_code, trace.in_users_code = trace.in_users_code, function.filename is not None
    try:
        result = frame.returns.run(body)[""]
    finally:
        session.calls.pop()
        trace.in_users_code = in_users_code
    if caller:
        trace.locate(caller)
    return result


def _lower(lowering: Callable[..., Any], name: str, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    try:
        _signature(lowering).bind(*args, **keywords)
    except TypeError as error:
        raise UnsupportedError(
            f"This call of {name} is not compiled: {error}.", "Check the call, or do without that argument."
        ) from None
    if lowering in registry.TAKES_UNIONS:
        return lowering(*args, **keywords)
    return control.each_type(
        lambda given, named: lowering(*given, **dict(zip(keywords, named, strict=True))),
        tuple(args),
        tuple(keywords.values()),
    )


_signature = functools.lru_cache(maxsize=1024)(inspect.signature)


def _splittable(value: Any) -> Any:
    """NumPy takes a tuple for a list, and only in a tuple is an array's type told apart by the path taken."""
    if not isinstance(value, Container) or not isinstance(value.content, list):
        return value
    parts = tuple(map(_splittable, value.content))
    varies = any(
        isinstance(x, values.Union) and any(isinstance(y, Tensor) for y in x.alternatives) for x in parts
    )
    return parts if varies or any(a is not b for a, b in zip(parts, value.content, strict=True)) else value


def _leaves(example: Any, depth: int = 0) -> int:
    """How many items nested lists have, if all are as long as the first, as those of an array are."""
    is_nested = type(example) in (list, tuple) and example and depth < MAX_DEPTH
    return len(example) * _leaves(example[0], depth + 1) if is_nested else 1


def _lower_or_host(
    lowering: Callable[..., Any],
    name: str,
    real: Any,
    args: Sequence[Any],
    keywords: dict[str, Any],
    used: bool,
) -> Any:
    """`real` is what Python calls if the lowering does not take these arguments, or None."""
    if real is None:
        return _lower(lowering, name, args, keywords)
    is_large = any(type(each) is Input and _leaves(each.example) > _MAX_LIST_ITEMS for each in args)
    if is_large and host.refusal((*args, *keywords.values())) is None:
        return host.call(real, args, keywords, used=used)
    trace = state.active()
    saved = trace.save()
    try:
        return _lower(lowering, name, [_splittable(each) for each in args], keywords)
    except UnsupportedError as error:
        is_final = isinstance(error, LimitError | NeedsPythonError | values.ChangedAtRunTimeError)
        if is_final or host.refusal((*args, *keywords.values())) is not None:
            raise
    trace.restore(saved)
    return host.call(real, args, keywords, used=used)


def _call_method(
    session: Session, method: Method, args: Sequence[Any], keywords: dict[str, Any], used: bool
) -> Any:
    receiver, args = method.receiver, [method.receiver, *args]
    if method.name is None:
        return call(session, method.function if used else Discarded(method.function), args, keywords)
    of_numpy = isinstance(receiver, Tensor | Scalar | np.generic) or (
        isinstance(receiver, np.ufunc) and library.owns(receiver)
    )
    real = library.Member(method.name) if of_numpy else None
    result = _lower_or_host(method.function, method.name, real, args, keywords, used)
    return arguments.unwrap(result) if kind_of(receiver) and isinstance(result, Tensor) else result


def _call_input(
    session: Session, found: Input, args: Sequence[Any], keywords: dict[str, Any], used: bool
) -> Any:
    example, inputs = found.example, session.inputs

    def part(name: str) -> Any:
        return inputs.follow(found, Step.ATTRIBUTE, name, f"{found.name}.{name}")

    def forward(function: Any, given: Sequence[Any], named: dict[str, Any]) -> Any:
        return call(session, function if used else Discarded(function), given, named)

    if not callable(example):
        state.fail(TypeError, f"'{type(example).__name__}' object is not callable")
    if classes.is_mock(example):
        raise NeedsPythonError(f"{found.name} has been replaced by a mock.", "Compiled code cannot call one.")
    if numba_calls.is_numbas(example):
        return numba_calls.call(found, args, keywords)
    if isinstance(example, np.vectorize):
        return _unknown(found.name)
    if host.is_library_object(found) or library.is_lapack(example):
        return host.call(library.Member("__call__"), [found, *args], keywords, used=used)
    if example is dataclasses.replace:
        inputs.follow(found, Step.ATTRIBUTE, "__code__", "code", exact=True)
        return _lower(instances.replace, "replace", args, keywords)
    if isinstance(example, types.FunctionType):
        function = user_function(found, inputs)
        variables = _bind(function, args, keywords)
        return helpers.call(session, found, variables, functools.partial(inline, session, function))
    if isinstance(example, types.MethodType):
        return forward(part("__func__"), [part("__self__"), *args], keywords)
    if isinstance(example, types.BuiltinFunctionType) and library.owns(example):
        return forward(members.attribute(part("__self__"), part("__name__"), inputs), args, keywords)
    if isinstance(example, functools.partial) and type(example).__call__ is functools.partial.__call__:
        named = inputs.mapping(part("keywords"))
        return forward(part("func"), [*part("args"), *args], named | keywords)
    if type(example).__module__.startswith("docc.") and hasattr(example, "py_func"):
        _check_precision(
            found.name, inputs.follow(found, Step.ATTRIBUTE, "_precision", found.name, exact=True)
        )
        return call(session, part("py_func"), args, keywords)
    if isinstance(objects.Lookup("__call__")(type(example)), types.FunctionType):
        return call(
            session, objects.class_member(type(example), objects.Lookup("__call__"), found), args, keywords
        )
    return _unknown(found.name)


def _check_precision(name: str, precision: object) -> None:
    if precision not in (str(None), str(state.active().precision)):
        raise UnsupportedError(
            f"{name} has another contraction_precision than the function that it is compiled into.",
            "Give both the same, or call it from plain Python.",
        )


def _unknown(name: str) -> Any:
    raise UnsupportedError(
        f"The function {name} is not compiled.",
        "Call it outside the compiled function, and pass its result in.",
    )


def _may_be_host_call(function: Any, args: Sequence[Any]) -> bool:
    if library.owns(function):
        return True
    generic = (
        function in (len, abs, float, int, complex) or getattr(function, "__module__", "") == "_operator"
    )
    return generic and any(map(host.is_library_object, args))


def _can_fold(function: Any, given: tuple[Any, ...]) -> bool:
    """Whether a pure function can be called now. The user's special methods must not run early."""
    if not values.is_constant(given):
        return False
    methods = values.users_special_methods(given)
    if function is str or isinstance(getattr(function, "__self__", None), str):
        return not methods & classes.TEXT
    if methods & _CONVERSIONS:
        raise NeedsPythonError(
            f"{function.__name__} may call a {min(methods & _CONVERSIONS)} of yours.",
            "Call that method by another name.",
        )
    return methods <= classes.LEFT_TO_PYTHON or function not in _INLINE_SPECIAL_METHODS


def _call_constant(
    session: Session, function: Any, args: Sequence[Any], keywords: dict[str, Any], used: bool
) -> Any:
    if not callable(function):
        state.fail(TypeError, f"{values.describe(function)} is not callable")
    name, module = getattr(function, "__name__", repr(function)), getattr(function, "__module__", None) or ""
    owner = getattr(function, "__self__", None)
    if (function in registry.PURE or isinstance(owner, str)) and _can_fold(
        function, (*args, *keywords.values())
    ):
        result = state.evaluate_now(function, *args, **keywords)
        return Container(result) if isinstance(result, list) else identity.folded(result, args)
    real = function if _may_be_host_call(function, args) else None
    if function in registry.FUNCTIONS:
        return _lower_or_host(registry.FUNCTIONS[function], name, real, args, keywords, used)
    if isinstance(owner, str):
        return text.method(function, tuple(args), Container(keywords))
    if isinstance(function, types.FunctionType) and module.startswith(_code.PRIVATE_MODULES):
        return call(session, _library_function(function), args, keywords)
    if isinstance(function, type) and issubclass(function, BaseException) and not keywords:
        return exceptions.make(
            function, values.evaluated(tuple(args)), is_raised=session.node is session.raised
        )
    if isinstance(function, type) and classes.is_record(function):
        return state.evaluate_now(function, *args, **keywords)
    if isinstance(function, type) and library.is_users(function):
        return instances.construct(function, args, keywords)
    if isinstance(function, np.errstate) and len(args) == 1:
        errstate.check(function)
        return args[0]
    if real is None:
        return _unknown(f"{module}.{name}".removeprefix("builtins.").removeprefix("."))
    if library.is_random(owner):  # As an argument, the generator is copied for the trial.
        return host.call(library.Member(name), [owner, *args], keywords, used=used)
    return host.call(function, args, keywords, used=used)


def call(session: Session, function: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    used = not isinstance(function, Discarded)
    function = function if used else function.function
    if isinstance(function, values.Union):
        return control.switch(
            function.tag,
            function.alternatives,
            lambda one: call(session, one if used else Discarded(one), args, keywords),
        )
    if isinstance(function, Function):
        return inline(session, function, _bind(function, args, keywords))
    if isinstance(function, Method):
        return _call_method(session, function, args, keywords, used)
    if isinstance(function, Input):
        return _call_input(session, function, args, keywords, used)
    if isinstance(function, library.Member):
        return host.call(function, args, keywords, used=used)
    if (method := objects.special(function, "call")) is not None:
        return call(session, method, args, keywords)
    return _call_constant(session, function, args, keywords, used)
