"""A compiled function as type checkers see it, with the plain function's signature."""

from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from docc.python._function import NativeFunction

P = ParamSpec("P")
R = TypeVar("R")

if TYPE_CHECKING:

    class Typed(NativeFunction, Generic[P, R]):
        __name__: str

        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...

        # A checker cannot tell here whether it is a static method, so the parameters are left open.
        def __get__(self, instance: object, owner: Any = None, /) -> "Typed[..., R]": ...
