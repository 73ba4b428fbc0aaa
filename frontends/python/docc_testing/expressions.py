"""Checks many NumPy expressions in one compilation. They are given as text, parted by `;` or lines."""

import cmath
import itertools
import linecache
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from docc_testing.oracle import assert_same, compile_for

_numbers = itertools.count()


def split(text: str) -> list[str]:
    return [each.strip() for each in re.split("[;\n]", text) if each.strip()]


def define(names: Iterable[str], body: str) -> Any:
    source, filename = f"def f({', '.join(names)}):\n{body}\n", f"<expressions {next(_numbers)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    scope: dict[str, Any] = {"np": np, "cmath": cmath, "__name__": "expressions"}
    exec(compile(source, filename, "exec"), scope)
    return scope["f"]


def outcome(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result or the exception."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments)
        except Exception as error:
            return error


def _compiled(function: Any, arguments: Iterable[Any]) -> Any:
    """Also asserts that NumPy itself does none of the work."""
    compiled = compile_for("openmp", function)
    trace = compiled._traced(compiled._bind(*arguments)).trace
    assert not trace.host_sites, "NumPy does some of the work"
    return compiled


def results(expressions: list[str], **arguments: Any) -> list[tuple[str, Any, Any]]:
    """Each expression, with its compiled result and NumPy's."""
    function = define(arguments, "    return (\n" + "".join(f"        {x},\n" for x in expressions) + "    )")
    want = outcome(function, *arguments.values())
    if isinstance(want, Exception):
        raise AssertionError("the plain function raised") from want
    got = _compiled(function, arguments.values())(*arguments.values())
    return list(zip(expressions, got, want, strict=True))


def _memory(value: Any, arguments: Iterable[Any]) -> Any:
    """The order of the axes in memory, whether it can be written, and which arguments it is a view of."""
    if isinstance(value, tuple | list):
        return [_memory(each, arguments) for each in value]
    if not isinstance(value, np.ndarray) or not value.size:
        return None
    long = [axis for axis, n in enumerate(value.shape) if n > 1]
    shared = [np.shares_memory(value, each) for each in arguments if isinstance(each, np.ndarray)]
    return sorted(long, key=lambda axis: -abs(value.strides[axis])), value.flags.writeable, shared


def same_results(text: str, **arguments: Any) -> None:
    """Asserts NumPy's values, types, memory order and views. The expressions must not write arguments."""
    problems = []
    for expression, got, want in results(split(text), **arguments):
        try:
            assert_same(got, want, where=expression)
            mine, theirs = (_memory(each, arguments.values()) for each in (got, want))
            assert mine == theirs, f"{expression}: memory is {mine} for {theirs}"
        except AssertionError as error:
            problems.append(str(error))
    assert not problems, "\n".join(problems)


def same_errors(text: str, **arguments: Any) -> None:
    """Asserts that each expression raises what it does in NumPy, or a subclass of that."""
    expressions = split(text)
    body = "\n".join(f"    if case == {k}:\n        {x}" for k, x in enumerate(expressions))
    function = define(["cases", *arguments], f"    case = cases[0]\n{body}")
    compiled, problems = _compiled(function, (np.array([0]), *arguments.values())), []
    for k, expression in enumerate(expressions):
        want, got = (outcome(each, np.array([k]), *arguments.values()) for each in (function, compiled))
        public = next(each for each in type(want).__mro__ if not each.__name__.startswith(("_", "UFunc")))
        if want is None or not isinstance(got, public):
            problems.append(f"{expression}: {got!r} for {want!r}")
    assert not problems, "\n".join(problems)
