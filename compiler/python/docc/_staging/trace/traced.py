"""A finished trace, which is what a frontend hands to the dispatcher."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._errors import Restarts
from docc._sources import Source
from docc._staging.trace import state
from docc._staging.trace.inputs import Declared, Inputs
from docc._staging.trace.packing import Packer, Recipe


class Traced(NamedTuple):
    module: _core.Module
    trace: state.Trace
    key: bytes
    argument_key_size: int
    sources: list[Source]
    result: Recipe
    result_words: int
    examples: list[Any]
    """The arguments, and what the sources have found."""
    declared: dict[int, Declared]
    restarts: Restarts = Restarts()
    refusal: Exception | None = None
    """Why a call should not use this code, though it may be tuned."""
    heap: Any = None
    """What the dispatcher must know of the lists, dicts and objects in compiled code's own memory."""


def trace_body(
    trace: state.Trace,
    inputs: Inputs,
    names: list[str],
    examples: tuple[Any, ...],
    body: Callable[[list[Any]], Any],
) -> Traced:
    """Traces `body`, which gets the traced arguments and returns the result."""
    packer = Packer(trace.builder.result)
    recipe: Recipe = ("object", None)
    with state.tracing(trace), np.errstate(all="ignore"):
        arguments, argument_key_size = inputs.arguments(names, examples)
        with contextlib.suppress(state.Unreachable):
            result = body(arguments)
            state.flush()  # No pass moves a loop across the handing over of an array.
            recipe = packer.pack(result)
        module = trace.builder.finish()
    return Traced(
        module,
        trace,
        inputs.signature.key,
        argument_key_size,
        inputs.sources,
        recipe,
        packer.words,
        inputs.examples(),
        inputs.declared,
    )
