"""The object that `native` returns."""

import functools
import os
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from docc import _core
from docc._errors import (
    UNKNOWN_NAN,
    CannotStartOverError,
    CompileError,
    IntegerLimitError,
    RunsInPythonError,
    warn_of_speed,
)
from docc._jit.dispatch import strictness
from docc._jit.dispatch.compiled import Compiled
from docc._options import NATIVE, Options

if TYPE_CHECKING:
    from docc._jit.compile.build import Job
    from docc._jit.dispatch.variant import Variant
    from docc._staging.trace.inputs import Inputs
    from docc._staging.trace.state import Trace
    from docc._staging.trace.traced import Traced
    from docc._tools.explain.explanation import Explanation
    from docc._tools.export.library import Exported
    from docc._tools.tune.search import Outcome
    from docc.python._splits import Splits

_VARARGS, _VARKEYWORDS = 0x04, 0x08
_TWIN = "._twin"

strictness.watch()


def _binder(function: types.FunctionType) -> types.FunctionType:
    """A function with the same parameters that returns their values, so that Python does the binding."""
    code = function.__code__
    end = code.co_argcount + code.co_kwonlyargcount
    positional, keyword_only = (
        list(code.co_varnames[: code.co_argcount]),
        code.co_varnames[code.co_argcount : end],
    )
    stars = iter(code.co_varnames[end:])
    varargs = [next(stars)] if code.co_flags & _VARARGS else []
    varkeywords = [next(stars)] if code.co_flags & _VARKEYWORDS else []
    found = [*positional, *keyword_only, *varargs, *(f"(*{name}.items(),)" for name in varkeywords)]
    if code.co_posonlyargcount:
        positional.insert(code.co_posonlyargcount, "/")
    star = [f"*{name}" for name in varargs] or ["*"] * bool(keyword_only)
    parameters = [*positional, *star, *keyword_only, *(f"**{name}" for name in varkeywords)]
    binder: types.FunctionType = eval(
        f"lambda {', '.join(parameters)}: ({''.join(x + ', ' for x in found)})", {}
    )
    binder.__qualname__ = function.__qualname__
    return binder


class NativeFunction(Compiled):
    """A function that is compiled when it is first called with each kind of arguments."""

    __module__ = "docc.python"

    def __init__(self, function: types.FunctionType, options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        super().__init__(function.__name__, options)
        self.py_func = function
        self._precision = str(options.contraction_precision)  # Its callers' variants depend on it.
        self._binder: types.FunctionType | None = None
        self._has_warned = False
        self._splits: Splits | None = None
        self._fails_late = False
        """Whether compiled code has met a case that only Python handles."""
        self._compares_nans = False
        """Whether that case depends on a NaN's identity, which a part would lose."""
        _core.set_plain_form(self, options.precision == NATIVE)  # The plain function quantizes nothing.
        code = function.__code__
        if not code.co_kwonlyargcount and not code.co_flags & (_VARARGS | _VARKEYWORDS):
            _core.set_arity(self, code.co_argcount)

    def _bind(self, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        binder = self._binder = self._binder or _binder(self.py_func)
        binder.__defaults__, binder.__kwdefaults__ = self.py_func.__defaults__, self.py_func.__kwdefaults__
        bound: tuple[Any, ...] = binder(*args, **kwargs)
        return bound

    def _trace(self, arguments: tuple[Any, ...], trace: "Trace", inputs: "Inputs") -> "Traced":
        from docc.python._entry import trace_function

        return trace_function(self, arguments, trace, inputs)

    def _job(self, traced: "Traced") -> "Job":
        from docc import _tools

        return _tools.attach(super()._job(traced))

    def _new_variant(self, arguments: tuple[Any, ...]) -> "Variant":
        from docc._jit.compile import build
        from docc._jit.dispatch.first_call import FirstCall

        if self._variants or self._options.on_gpu or not build.may_be_skipped(self._options):
            return super()._new_variant(arguments)
        call = FirstCall(self, self._name, self.py_func.__code__, self._options, arguments)
        if (variant := call.recall()) is None:
            variant = super()._new_variant(arguments)
            call.remember(variant)
        return variant

    def _specialize(self, arguments: tuple[Any, ...], tried: int) -> Callable[..., Any] | None:
        from docc._jit.dispatch import received

        if received.can_align(arguments, self.py_func):
            return functools.partial(received.call_aligned, self)
        try:
            return super()._specialize(arguments, tried)
        except Exception as error:
            self._refused(error)
        signature, adapted = _core.Signature(), self._adapted(arguments)  # The signature borrows them.
        for argument in adapted:
            signature.add(argument)
        _core.refuse(self, signature.key)
        return None

    def _refused(self, error: Exception) -> None:
        """Raises, unless Python is to run the calls that cannot be compiled for this reason."""
        needs_python = isinstance(error, RunsInPythonError | IntegerLimitError)
        if not needs_python and not self._options.fallback:
            if isinstance(error, CompileError):
                raise error.with_traceback(None) from error.__cause__
            raise error
        if needs_python:
            self._split(error).futile_calls = 0
        if self._options.fallback:
            self._warn(error)

    def _split(self, refusal: BaseException) -> "Splits":
        from docc.python._splits import Splits

        if self._splits is None:
            self._splits = Splits(self.py_func, self._options, refusal)
        return self._splits

    def _warn(self, refusal: BaseException) -> None:
        if self._splits is not None:
            self._splits.has_warned = True
        if not self._has_warned:
            self._has_warned = True
            warn_of_speed(f"{self._name} runs uncompiled: {refusal}")

    def _starts_over(self, error: BaseException) -> bool:
        """Whether Python takes over from compiled code that has failed. The dispatcher asks."""
        if isinstance(error, RunsInPythonError):
            self._fails_late = True
            self._compares_nans |= UNKNOWN_NAN in str(error)
            self._split(error)
            if not isinstance(error, CannotStartOverError):
                self._warn(error)
        return isinstance(error, RunsInPythonError)

    def _in_python(self, for_errstate: bool) -> Callable[..., Any]:
        """What the dispatcher calls in place of compiled code."""
        if for_errstate:
            return self.py_func
        # Each level of a recursion would meet the late failure again.
        may_call_itself = self._name in self.py_func.__code__.co_names
        if may_call_itself and (self._fails_late or self._splits is None):
            return self._without_parts.driver(self.py_func)
        if self._splits is None or self._compares_nans or (not may_call_itself and self._splits.is_futile()):
            return self.py_func
        return self._splits.driver(self.py_func)

    @functools.cached_property
    def _without_parts(self) -> "Splits":
        from docc.python._splits import Splits

        return Splits(self.py_func, self._options, RunsInPythonError(""), has_parts=False)

    def _is_on_device(self, array: Any) -> bool:
        """The dispatcher asks on a GPU target. NumPy's errstate has no say about such an array."""
        from docc._jit.devices.arrays import resident

        return resident(array) is not None

    def compile(self, /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        """Compiles for arguments like these without running, and returns a callable.

        `output_folder=` also leaves the source and the library of each variant so far there, unless the
        function takes that keyword itself.
        """
        code = self.py_func.__code__
        names = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
        is_taken = "output_folder" in names or code.co_flags & _VARKEYWORDS
        folder = None if is_taken else kwargs.pop("output_folder", None)
        self._prepare(self._bind(*args, **kwargs))
        if folder is not None and not self._variants:
            raise CompileError(f"{self._name} has no library for output_folder. `explain` shows why.")
        if folder is not None:
            self._copy_variants(folder)
        return self

    def explain(self, /, *args: Any, **kwargs: Any) -> "Explanation":
        """What the compiler makes of the function for arguments like these. It does not run."""
        from docc._tools.explain.function import explain, explain_split
        from docc.python._splits import Splits

        try:
            return explain(self, self._adapted(self._bind(*args, **kwargs)))
        except (RunsInPythonError, IntegerLimitError) as error:
            splits = self._splits or Splits(self.py_func, self._options, error)
            refusal = splits.refusal
            sites = [(each.place, each.is_compiled, each.refusal) for each in splits.sites()]
            return explain_split(self._name, self._options, splits.place_of(refusal), refusal, sites)

    def tune(self, /, *args: Any, time_budget: float = 30, progress: bool = True, **kwargs: Any) -> "Outcome":
        """Searches for faster schedules for `time_budget` seconds, on copies of the arguments.

        Later calls use the winner. It also goes into the tuning database, for `remote_tuning=True`.
        """
        from docc._tools.tune.search import tune

        return tune(self, self._bind(*args, **kwargs), time_budget, progress)

    def export(
        self,
        folder: str | os.PathLike[str],
        /,
        *args: Any,
        cpu_level: str | None = None,
        c_name: str | None = None,
        **kwargs: Any,
    ) -> "Exported":
        """Writes NAME.h and libNAME.so, which a C or C++ program can use without Python.

        `cpu_level` is "baseline", "avx2" or "avx512", and by default this machine's.
        """
        from docc._tools.export.function import export

        return export(self, os.fspath(folder), self._bind(*args, **kwargs), cpu_level, c_name)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<native function {self.py_func.__qualname__}, target={self._options.target!r}>"

    @functools.cached_property
    def _twin(self) -> Any:
        """A copy of the function that `pickle` can find by name, as `py_func`'s own name leads here."""
        plain = self.py_func
        twin = types.FunctionType(plain.__code__, plain.__globals__, plain.__name__, None, plain.__closure__)
        twin.__module__, twin.__doc__ = plain.__module__, plain.__doc__
        twin.__qualname__ = plain.__qualname__ + _TWIN
        return twin

    def __reduce__(self) -> Any:
        """`pickle` saves the function's name. cloudpickle may save its code, so its source goes along."""
        from docc.python import _pickling

        plain = self.py_func
        if _pickling.named(plain.__module__, plain.__qualname__) is self:
            if _pickling.is_importable(plain.__module__):
                return plain.__qualname__
            twin = self._twin
            twin.__defaults__, twin.__kwdefaults__ = plain.__defaults__, plain.__kwdefaults__
            twin.__code__ = plain.__code__
            plain = twin
        return _unpickle, (plain, self._options, _pickling.sources(plain))


def _unpickle(plain: types.FunctionType, options: Options, sources: list[tuple[str, str]]) -> NativeFunction:
    from docc.python import _pickling
    from docc.python._frames import source

    for filename, text in sources:
        source.carry(filename, text)
    name = plain.__qualname__.removesuffix(_TWIN)
    found = _pickling.named(plain.__module__, name)
    if isinstance(found, NativeFunction) and found._twin is plain:
        return found
    plain.__qualname__ = name
    return NativeFunction(plain, options)
