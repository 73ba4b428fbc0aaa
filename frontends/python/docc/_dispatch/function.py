"""The object that `native` returns."""

import functools
import sys
import types
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from docc import _core
from docc._dispatch.compiled import Compiled
from docc._errors import CompileError, DoccPerformanceWarning
from docc._options import Options

if TYPE_CHECKING:
    from docc._interp.entry import Traced
    from docc._interp.inputs import Inputs
    from docc._trace.state import Trace

_VARARGS, _VARKEYWORDS = 0x04, 0x08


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
        self._binder: types.FunctionType | None = None
        self._refused: set[bytes] = set()
        code = function.__code__
        if not code.co_kwonlyargcount and not code.co_flags & (_VARARGS | _VARKEYWORDS):
            _core.set_arity(self, code.co_argcount)

    def _bind(self, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        binder = self._binder = self._binder or _binder(self.py_func)
        binder.__defaults__, binder.__kwdefaults__ = self.py_func.__defaults__, self.py_func.__kwdefaults__
        bound: tuple[Any, ...] = binder(*args, **kwargs)
        return bound

    def _trace(self, arguments: tuple[Any, ...], trace: "Trace", inputs: "Inputs") -> "Traced":
        from docc._host.call import refuse_early
        from docc._interp.entry import trace_function

        if self._options.fallback:
            refuse_early(trace)
        return trace_function(self, arguments, trace, inputs)

    def _specialize(self, arguments: tuple[Any, ...], tried: int) -> Callable[..., Any] | None:
        signature = _core.Signature()
        for argument in arguments:
            signature.add(argument)
        try:
            return self.py_func if signature.key in self._refused else super()._specialize(arguments, tried)
        except CompileError as error:
            if not self._options.fallback:
                raise error.with_traceback(None) from error.__cause__
            if not self._refused:
                warnings.warn(f"{self._name} runs uncompiled: {error}", DoccPerformanceWarning, stacklevel=2)
            self._refused.add(signature.key)
            return self.py_func

    def compile(self, /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        """Compiles for arguments like these without running, and returns a callable."""
        self._prepare(self._bind(*args, **kwargs))
        return self

    def explain(self, /, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "explain is not implemented in this release of docc. debug_dump=True keeps the IR."
        )

    def tune(self, /, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("tune is not implemented in this release of docc.")

    def export(self, /, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("export is not implemented in this release of docc.")

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<native function {self.py_func.__qualname__}, target={self._options.target!r}>"

    def __reduce__(self) -> Any:
        """By name where that finds this very object, and else by its function and options."""
        module, name = self.py_func.__module__, self.py_func.__qualname__
        found: object = functools.reduce(
            lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(module)
        )
        if found is self:
            return name
        return NativeFunction, (self.py_func, self._options)
