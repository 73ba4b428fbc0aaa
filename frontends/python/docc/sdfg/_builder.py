"""Builds a function statement by statement, for programs that generate programs.

The builder records what it is told. That is replayed into IR for each kind of arguments, so a built function
has the bounds checks, overlap handling and promotion rules of a decorated one.
"""

import ast
import contextlib
import operator
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from docc import _core, _options
from docc._errors import CompileError, SourceLine, UnsupportedError
from docc._jit.dispatch.compiled import Compiled

if TYPE_CHECKING:
    from docc._jit.compile.build import Job
    from docc._staging.trace.inputs import Inputs
    from docc._staging.trace.state import Trace
    from docc._staging.trace.traced import Traced

_Scope = dict["Value", Any]
"""The traced values of the parameters, counters and allocations that are in scope."""
_Statement = Callable[[_Scope], None]


def _traced(value: Any, scope: _Scope) -> Any:
    if isinstance(value, tuple):
        return tuple(_traced(part, scope) for part in value)
    if not isinstance(value, Value):
        return value
    if value._compute is None and value not in scope:
        raise ValueError("A value or an array is used outside its block, or with another builder.")
    return scope[value] if value._compute is None else value._compute(scope)


def _operator(kind: type[ast.AST], *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    def method(self: "Value", other: Any) -> "Value":
        def compute(scope: _Scope) -> Any:
            from docc.python._interp import operators

            return operators.binary(kind, *_traced((other, self) if reflected else (self, other), scope))

        return Value(compute)

    return method


def _unary(function: Callable[[Any], Any], ufunc: np.ufunc) -> Callable[["Value"], "Value"]:
    def method(self: "Value") -> "Value":
        from docc.python._interp import operators

        return Value(lambda scope: operators.unary(function, ufunc, _traced(self, scope)))

    return method


class Value:
    """A run-time number. Operators make new ones."""

    __array_ufunc__ = None

    def __init__(self, compute: Callable[[_Scope], Any] | None = None) -> None:
        self._compute = compute

    __add__, __radd__ = _operator(ast.Add), _operator(ast.Add, reflected=True)
    __sub__, __rsub__ = _operator(ast.Sub), _operator(ast.Sub, reflected=True)
    __mul__, __rmul__ = _operator(ast.Mult), _operator(ast.Mult, reflected=True)
    __truediv__, __rtruediv__ = _operator(ast.Div), _operator(ast.Div, reflected=True)
    __floordiv__, __rfloordiv__ = _operator(ast.FloorDiv), _operator(ast.FloorDiv, reflected=True)
    __mod__, __rmod__ = _operator(ast.Mod), _operator(ast.Mod, reflected=True)
    __pow__, __rpow__ = _operator(ast.Pow), _operator(ast.Pow, reflected=True)
    __and__, __or__ = _operator(ast.BitAnd), _operator(ast.BitOr)
    __lt__, __le__, __gt__, __ge__ = map(_operator, (ast.Lt, ast.LtE, ast.Gt, ast.GtE))
    __eq__, __ne__ = _operator(ast.Eq), _operator(ast.NotEq)  # type: ignore[assignment]
    __hash__ = object.__hash__

    __neg__, __abs__ = _unary(operator.neg, np.negative), _unary(abs, np.absolute)
    __invert__ = _unary(operator.invert, np.invert)

    def __bool__(self) -> bool:
        raise TypeError(
            "The truth of a Value is known only at run time. Use `with builder.when(condition):`."
        )


class ArrayRef:
    """An array of a built function. `a[i, j]` reads an element then and there; `a[i, j] = x` writes one."""

    __iter__ = None

    def __init__(self, builder: "Builder", ndim: int) -> None:
        self._builder = builder
        self._array = Value()
        self.shape = tuple(Value(lambda scope, k=k: self._extent(scope, k)) for k in range(ndim))  # type: ignore[misc]

    def _extent(self, scope: _Scope, axis: int) -> Any:
        from docc.python._numpy import properties

        return properties.shape(_traced(self._array, scope))[axis]

    def _checked(self, key: Any) -> tuple[Any, ...]:
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) != len(self.shape) or not all(
            isinstance(part, Value | int | np.integer) for part in parts
        ):
            raise IndexError(f"This array takes {len(self.shape)} integer subscripts.")
        return parts

    def __getitem__(self, key: Any) -> Value:
        from docc.python._numpy import indexing

        parts = self._checked(key)
        return self._builder._define(lambda scope: indexing.get(*_traced((self._array, parts), scope)))

    def __setitem__(self, key: Any, value: Any) -> None:
        from docc.python._numpy import indexing

        parts = self._checked(key)
        self._builder._add(lambda scope: indexing.put(*_traced((self._array, parts, value), scope)))


class Builder:
    """Builds a function that writes its results into its array parameters.

    b = Builder("scale")
    factor, x = b.scalar(), b.array(ndim=1)
    with b.loop(0, x.shape[0]) as i:
        x[i] = factor * x[i]
    b.compile(target="openmp")(2.0, np.ones(100))
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._parameters: list[tuple[Value, int | None]] = []
        self._blocks: list[list[_Statement]] = [[]]

    def _add(self, statement: _Statement) -> None:
        from docc._staging.trace import state

        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in (__name__, "contextlib"):
            frame = frame.f_back
        place = SourceLine(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
        self._blocks[-1] += [lambda _: state.active().locate((place,)), statement]

    def _define(self, compute: Callable[[_Scope], Any], value: Value | None = None) -> Value:
        defined = Value() if value is None else value
        self._add(lambda scope: scope.__setitem__(defined, compute(scope)))
        return defined

    def scalar(self) -> Value:
        """Adds a parameter that is a number."""
        self._parameters.append((Value(), None))
        return self._parameters[-1][0]

    def array(self, ndim: int) -> ArrayRef:
        """Adds a parameter that is an array."""
        array = ArrayRef(self, ndim)
        self._parameters.append((array._array, ndim))
        return array

    def zeros(self, shape: Any = (), dtype: Any = np.float64) -> ArrayRef:
        """A temporary for the rest of the block. With no shape it is a variable, used as `v[()]`."""
        from docc.python._numpy import creation

        shape = shape if isinstance(shape, tuple) else (shape,)
        array = ArrayRef(self, len(shape))
        self._define(lambda scope: creation.full(_traced(shape, scope), 0, dtype).materialize(), array._array)
        return array

    def apply(self, ufunc: np.ufunc, *operands: Any) -> Value:
        """A NumPy ufunc, such as `np.exp` or `np.maximum`, of numbers."""
        from docc.python._numpy import ufuncs

        if not isinstance(ufunc, np.ufunc):
            raise TypeError(f"apply takes a NumPy ufunc, not {ufunc!r}")
        return Value(lambda scope: ufuncs.call(ufunc, *_traced(operands, scope)))

    @contextlib.contextmanager
    def _block(
        self, wrap: Callable[[_Scope], contextlib.AbstractContextManager[Any]], counter: Value
    ) -> Iterator[Value]:
        from docc._staging.trace.scalar import python_int

        body: list[_Statement] = []
        self._blocks.append(body)
        try:
            yield counter
        finally:
            self._blocks.pop()

        def statement(scope: _Scope) -> None:
            with wrap(scope) as position:
                _replay(body, scope if position is None else scope | {counter: python_int(position)})

        self._add(statement)

    def loop(self, begin: Value | int, end: Value | int) -> contextlib.AbstractContextManager[Value]:
        """`with b.loop(begin, end) as i:` is `for i in range(begin, end):`."""
        from docc._staging.trace import state
        from docc.python._numpy.arguments import as_index

        def opened(scope: Any) -> Any:
            first, last = map(as_index, _traced((begin, end), scope))
            return state.loop(first, last, users=True)

        return self._block(opened, Value())

    def when(self, condition: Value) -> contextlib.AbstractContextManager[object]:
        """`with b.when(condition):` is `if condition:`."""
        from docc._staging.trace import state
        from docc.python._interp.operators import truth

        return self._block(lambda scope: state.when(truth(_traced(condition, scope))), Value())

    def compile(self, **options: Any) -> Callable[..., None]:
        """The function as built so far. It takes the options of `native`, and compiles when it is called."""
        if len(self._blocks) > 1:
            raise ValueError("A loop or branch is still open.")
        checked = _options.parse(options, stacklevel=2)
        if checked.fallback:
            raise ValueError("fallback=True is not allowed: a built function has no plain form.")
        return _BuiltFunction(self._name, checked, list(self._parameters), list(self._blocks[0]))


def _replay(body: list[_Statement], outer: _Scope) -> None:
    scope = dict(outer)
    for statement in body:
        statement(scope)


class _BuiltFunction(Compiled):
    def __init__(
        self,
        name: str,
        options: _options.Options,
        parameters: list[tuple[Value, int | None]],
        body: list[_Statement],
    ) -> None:
        super().__init__(name, options)
        self._parameters = parameters
        self._body = body
        _core.set_arity(self, len(parameters))

    def _bind(self, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        raise TypeError(f"{self._name}() takes {len(self._parameters)} arguments, all by position")

    def _job(self, traced: "Traced") -> "Job":
        from docc import _tools

        return _tools.attach(super()._job(traced))

    def _trace(self, arguments: tuple[Any, ...], trace: "Trace", inputs: "Inputs") -> "Traced":
        from docc._staging.trace.scalar import kind_of
        from docc._staging.trace.traced import trace_body

        for position, (given, (_, ndim)) in enumerate(zip(arguments, self._parameters, strict=True)):
            if not (kind_of(given) if ndim is None else isinstance(given, np.ndarray) and given.ndim == ndim):
                wanted = "a number" if ndim is None else f"a {ndim}-d array"
                raise TypeError(f"Argument {position} of {self._name}() must be {wanted}")

        def body(traced: list[Any]) -> None:
            _replay(
                self._body, {value: each for (value, _), each in zip(self._parameters, traced, strict=True)}
            )

        try:
            return trace_body(trace, inputs, [f"p{k}" for k in range(len(arguments))], arguments, body)
        except UnsupportedError as error:
            raise CompileError(f"{error} {error.remedy}") from None
