"""Turns a fault in the optimizer into slower code and a warning, rather than a failed call."""

from collections.abc import Callable

from docc import _core
from docc._errors import CompileError, is_strict, warn_of_speed

_PLEA = "This is a fault in docc. Please report it, with the function and its arguments."


def _error(name: str, error: Exception) -> CompileError:
    return CompileError(f"docc failed on {name}: {error}\n{_PLEA}")


def optimize(
    name: str,
    module: _core.Module,
    options: _core.Options,
    observer: Callable[[str, _core.Module], None] | None = None,
) -> _core.Module:
    """Runs the passes, and skips each one that fails if the function can do without it."""
    skipped: list[str] = []
    try:
        result = _core.optimize(module, options, observer, None if is_strict() else skipped)
    except RuntimeError as error:
        raise _error(name, error) from error
    for failure in skipped:
        warn_of_speed(f"{name} is compiled without one optimization, as {failure}. {_PLEA}")
    return result


def emit(
    name: str, write: Callable[[_core.Module], str], optimized: _core.Module, plain: _core.Module | None
) -> str:
    """The C that `write` makes of the optimized function, or else of the `plain` one, if there is one."""
    try:
        return write(optimized)
    except (RuntimeError, ValueError, IndexError) as error:  # What pybind11 makes of C++ exceptions.
        if plain is None or is_strict():
            raise _error(name, error) from error
        warn_of_speed(f"{name} is compiled without optimization, as writing its C failed: {error}. {_PLEA}")
    return emit(name, write, plain, None)
