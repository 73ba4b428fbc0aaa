"""Compiles NumPy code.

from docc.python import native

@native(target="openmp")
def waxpby(alpha, x, beta, y, w):
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]
"""

import types as _types
import typing as _typing
from collections.abc import Callable as _Callable

from docc import _options
from docc._errors import CompileError, DoccPerformanceWarning
from docc.python._function import NativeFunction as _NativeFunction

if _typing.TYPE_CHECKING:
    from docc._tools.profile.profile import Profile as _Profile
    from docc.python._typed import Typed as _Typed

__all__ = ["CompileError", "DoccPerformanceWarning", "native", "profile"]

_Function = _Callable[..., _typing.Any]
_P = _typing.ParamSpec("_P")
_R = _typing.TypeVar("_R")


@_typing.overload
def native(function: _Callable[_P, _R], /, **options: _typing.Any) -> "_Typed[_P, _R]": ...
@_typing.overload
def native(**options: _typing.Any) -> "_Callable[[_Callable[_P, _R]], _Typed[_P, _R]]": ...
def native(function: _Function | None = None, /, **options: _typing.Any) -> _typing.Any:
    """Compiles a function when it is first called. Use it as `@native` or as `@native(target="openmp")`.

    The result has the function's own signature, `py_func`, and the methods `compile`, `explain`, `tune` and
    `export`, which take example arguments.

    Options:
        target: "none" (one core, your loops as written), "sequential" (those optimized too), "openmp"
            (the same on all cores), or "cuda" or "rocm" (a GPU).
        device_residency: False refuses arrays that are on the GPU.
        category: "edge", "desktop" or "server": the scheduler's table of machine figures.
        symbolic_shapes: False compiles the sizes of the arrays in.
        fp_contract: False forbids fused multiply-adds.
        approximate_math: Faster, less accurate elementary functions in vectorized loops.
        einsum: Whether loops that are matrix products run as such. On, but for the target "none".
        contraction_precision: For float matrix products: "native", "int2" to "int8" (quantized), or
            "ozaki", "ozaki1[:slices]" or "ozaki2[:moduli]" (emulated on int8).
        normalize: False keeps loops in the order in which they are written.
        debug_dump: Keep the IR after each pass, beside the generated code.
        debug_build: Build so that a debugger stops on Python's lines.
        instrumentation_mode: "ols" times each outermost loop nest, and "ols_tuned" those that were
            optimized. See `profile`.
        capture_args: Save each nest's inputs and outputs, for `docc replay`.
        remote_tuning: Take the schedules of similar nests from the tuning database.
        build_thread_count: The most C compilers that run at once. 0 is one for each core.
        fallback: Where compiling would raise, warn once and run the plain function.
        pass_options: A dict with keys from `docc.sdfg.registered_options()`, which also work as keywords.
    """
    checked = _options.parse(options, stacklevel=2)

    def decorate(plain: _Function) -> _NativeFunction:
        plain = plain.py_func if isinstance(plain, _NativeFunction) else plain
        if not isinstance(plain, _types.FunctionType):
            raise TypeError(
                f"native takes a Python function, not {plain!r}. Options go by keyword, as in "
                "@native(target='openmp'), and @staticmethod or @classmethod goes above @native."
            )
        return _NativeFunction(plain, checked)

    return decorate if function is None else decorate(function)


def profile(*, reset: bool = False) -> "_Profile":
    """What code with an `instrumentation_mode` has taken so far. With `reset`, counting starts anew."""
    from docc._tools.profile import probes

    return probes.snapshot(reset)
