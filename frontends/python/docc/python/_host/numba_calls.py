"""Calls of functions that Numba compiles. Their types and errors are Numba's, not those of their source."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._errors import NeedsPythonError
from docc._staging.trace import control, state, values
from docc._staging.trace.array import Array
from docc._staging.trace.packing import Input
from docc._staging.trace.scalar import PY_BOOL, PY_COMPLEX, PY_FLOAT, PY_INT, is_supported, kind_of
from docc.python._frames.frame import active_inputs
from docc.python._host import call as host
from docc.python._host import results


def is_numbas(value: Any) -> bool:
    return type(value).__module__.startswith("numba.")


def _needs_python(name: str, reason: str) -> NeedsPythonError:
    return NeedsPythonError(
        f"Numba compiles {name}, which {reason}.",
        f"To have its source compiled in, with Python's types, call {name}.py_func or make it @native.",
    )


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or isinstance(value, Array | str) or kind_of(value) is not None


def _type_of(returned: Any) -> results.Type | None:
    """That of the Python object which Numba makes of a value of its type `returned`."""
    types = sys.modules["numba"].types
    numbers = {
        types.Boolean: PY_BOOL,
        types.Integer: PY_INT,
        types.Float: PY_FLOAT,
        types.Complex: PY_COMPLEX,
    }
    if returned == types.none:
        return results.Fixed(None)
    if type(returned) in numbers and returned != types.uint64:
        return results.Number(numbers[type(returned)])
    if type(returned) in (types.Tuple, types.UniTuple):
        parts = [found for each in returned.types if (found := _type_of(each)) is not None]
        return results.Parts(tuple, parts) if len(parts) == len(returned.types) else None
    if type(returned) is types.Array and type(returned.dtype) in numbers and returned.mutable:
        dtype, axes = np.dtype(str(returned.dtype)), tuple(range(returned.ndim))
        order = axes[::-1] if returned.layout == "F" else axes
        if is_supported(dtype):
            return results.Elements(dtype, order, False, True, returned.layout == "A", None)
    return None


def call(found: Input, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """A host call, whose type Numba is asked for. Nothing runs."""
    numba, name = sys.modules["numba"], found.name
    if state.active().loop_depth:  # Python gets to Numba faster than a host call does.
        raise _needs_python(name, "is called in a loop")
    if not numba.extending.is_jitted(found.example) or found.example.targetoptions.get("forceobj"):
        raise _needs_python(name, "is not an @njit function")
    dispatcher = active_inputs().pin(found)

    def run(*given: Any) -> Any:
        return dispatcher(*given[: len(args)], **dict(zip(keywords, given[len(args) :], strict=True)))

    def typed(arguments: tuple[Any, ...]) -> Any:
        if not _is_plain(arguments):
            raise _needs_python(name, "is given more than numbers, arrays and tuples of them")
        samples = host.sample(arguments)
        try:
            kinds = [numba.typeof(each) for each in samples]
            named = dict(zip(keywords, kinds[len(args) :], strict=True))
            context = dispatcher.typingctx
            signature = context.resolve_function_type(numba.typeof(dispatcher), kinds[: len(args)], named)
            result = _type_of(numba.types.unliteral(signature.return_type))
        except Exception as error:
            raise _needs_python(name, "may not take these arguments") from error
        if result is None:
            raise _needs_python(name, f"returns {signature.return_type}")
        return host.typed(run, arguments, result, host.aliases_in(arguments), is_repeatable=False)

    run.__name__ = run.__qualname__ = name
    return control.each_type(typed, values.evaluated((*args, *keywords.values())))
