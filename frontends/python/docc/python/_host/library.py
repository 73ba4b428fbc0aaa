"""Which functions and objects may be left to Python, and what is known of them without a trial call."""

import inspect
import sys
import types
from typing import Any, NamedTuple

import numpy as np

from docc._errors import UnsupportedError
from docc._staging.trace import classes

_RETURN_NONE = frozenset(["save", "savez", "savez_compressed", "savetxt", "tofile", "dump", "seed", "info"])
_READ_FILES = frozenset(
    ["load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "open_memmap", "load_npz"]
)
_WITH_EFFECTS = frozenset(["save_npz", "show", "show_config", "show_runtime", "test", "printoptions"])
_MODULES_WITH_EFFECTS = ("scipy.io", "scipy.datasets", "numpy.ctypeslib", "numpy.f2py", "numpy.testing")
_CHANGE_AN_ARRAY = frozenset(["resize", "setflags", "__setstate__"])
_WRITE_AN_ARGUMENT = frozenset(["at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"])
_PURE_METHODS = frozenset(["argsort", "argpartition", "astype", "tobytes", "tolist", "view"])
_SEEDS = frozenset(["random_state", "rng", "seed"])
"""A function with such a parameter draws from the global generator by default."""
_MOST_PARAMETERS = 64

_REAL_OR_COMPLEX = frozenset(
    [
        *("eig", "eigvals", "eig_banded", "roots", "poly", "real_if_close", "sqrtm", "logm", "funm", "signm"),
        *("fractional_matrix_power", "polyroots", "chebroots", "legroots", "lagroots", "hermroots"),
        *("hermeroots", "polyfromroots"),
    ]
)
_COUNTED = frozenset(["split", "array_split", "hsplit", "vsplit", "dsplit", "unstack"])
_MODULES_WITH_TYPE_RULES = ("numpy.linalg", "numpy.fft", "numpy.random")
_FRESH_MODULES = (*_MODULES_WITH_TYPE_RULES, "scipy.linalg", "scipy.fft", "scipy.special")
_FRESH = frozenset(["sort", "argsort", "partition", "argpartition", "unique", "convolve", "correlate"])
_PRODUCTS = frozenset(["matmul", "dot", "solve", "spsolve"])
_NOT_FRESH = frozenset(["matrix_power", "fractional_matrix_power", "diagonal", "matrix_transpose"])


def is_lapack(value: Any) -> bool:
    """Whether this is one of SciPy's wrappers of BLAS and LAPACK, which do not say where they are from."""
    if type(value).__name__ != "fortran":
        return False
    name = value.__name__.rpartition(" ")[2]
    modules = (sys.modules.get(f"scipy.linalg.{each}") for each in ("blas", "lapack"))
    return any(getattr(module, name, None) is value for module in modules)


def _module(value: Any) -> str:
    if isinstance(value, np.ufunc):
        return "numpy"
    if is_lapack(value):
        return "scipy"
    if isinstance(value, types.MethodType):
        return _module(value.__func__)
    name = getattr(getattr(value, "__objclass__", value), "__module__", None)
    if name is None and isinstance(value, types.BuiltinFunctionType):
        name = type(value.__self__).__module__
    return name if isinstance(name, str) else ""


def owns(value: Any) -> bool:
    """Whether this is a function, class or object of the libraries, rather than a wrapper of the user's."""
    if isinstance(value, np.vectorize) or classes.is_users_callable(value):
        return False
    if isinstance(value, np.ufunc):
        return any(set(loop) != set("O->") for loop in value.types)  # np.frompyfunc makes the others.
    if isinstance(value, types.BuiltinFunctionType) and isinstance(value.__self__, np.ufunc):
        return owns(value.__self__)
    return _module(value).partition(".")[0] in classes.LIBRARIES


def is_users(kind: type) -> bool:
    """Whether this class is neither the libraries' nor Python's own."""
    package = _module(kind).partition(".")[0]
    return package not in classes.LIBRARIES and package not in sys.stdlib_module_names


def is_random(value: Any) -> bool:
    kinds = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, np.random.SeedSequence)
    return isinstance(value, kinds)


class Member(NamedTuple):
    """Calls a method of its first argument, or reads an attribute of it."""

    name: str
    called: bool = True

    def __call__(self, receiver: Any, /, *args: Any, **keywords: Any) -> Any:
        found = getattr(receiver, self.name)
        return found(*args, **keywords) if self.called else found


class Callee:
    """A function, with what its name says about it. `owner` is the type of its first argument."""

    def __init__(self, function: Any, owner: type | None) -> None:
        self.function = function
        is_member = isinstance(function, Member)
        self.name: str = function.name if is_member else getattr(function, "__name__", repr(function))
        self._module = _module(owner if is_member else function)
        self._owner = owner

    @property
    def title(self) -> str:
        """For messages."""
        if isinstance(self.function, Member) and self._owner is not None:
            return f"{self._owner.__name__}.{self.name}"
        if isinstance(self.function, np.ufunc) and not hasattr(np, self.name):
            return self.name
        public = [part for part in self._module.split(".") if not part.startswith("_")]
        name = getattr(self.function, "__qualname__", self.name)
        return ".".join([*([] if "." in name else public), name]).removeprefix("builtins.")

    @property
    def is_method(self) -> bool:
        """Whether its first argument is its `self`. An array's `sort`, unlike `np.sort`, writes that."""
        return isinstance(self.function, Member) or hasattr(self.function, "__objclass__")

    def parameters(self, count: int) -> list[str] | None:
        """The names of the parameters that take so many positional arguments, or None if they are unknown."""
        if isinstance(self.function, np.ufunc):
            return ["x" if k < self.function.nin else "out" for k in range(count)]
        try:
            found = list(inspect.signature(self.function).parameters.values())[:count]
        except (TypeError, ValueError):
            return None
        return None if any(x.kind is x.VAR_POSITIONAL for x in found) else [each.name for each in found]

    def check(self) -> None:
        """Refuses what would change things that the compiled code relies on."""
        if self._owner is np.ndarray and self.is_method and self.name in _CHANGE_AN_ARRAY:
            raise UnsupportedError(
                f"{self.title} changes the array object itself, which is not compiled.",
                "Call it outside the compiled function, or make a new array.",
            )
        if self.name.startswith("seterr"):
            raise UnsupportedError(
                f"{self.title} has no effect on compiled code.", "Test with np.isfinite instead."
            )

    @property
    def changes_lists(self) -> bool:
        return self.name == "shuffle"

    @property
    def returns_none(self) -> bool:
        return self.name in _RETURN_NONE or self.name in ("set_printoptions", "set_state")

    @property
    def has_outside_effects(self) -> bool:
        """Whether it uses files or settings, so that a trial call would be noticed."""
        named = self.name in _READ_FILES or self.name in _WITH_EFFECTS or self.name.endswith("_bit_generator")
        return named or self.name == "setbufsize" or self._module.startswith(_MODULES_WITH_EFFECTS)

    @property
    def may_draw(self) -> bool:
        """Whether it may use the global generator without being a method of it."""
        is_method = isinstance(self.function, Member)
        return self._module.startswith(("scipy", "numpy.matlib", *(() if is_method else ("numpy.random",))))

    @property
    def only_computes(self) -> bool:
        """Whether it changes nothing but, perhaps, the arrays that it is given."""
        is_library = self._module.partition(".")[0] in classes.LIBRARIES
        is_seeded = self.may_draw and bool(_SEEDS.intersection(self.parameters(_MOST_PARAMETERS) or ()))
        may_draw = "random" in self._module or (
            self.may_draw and (is_seeded or not self._module.startswith(_FRESH_MODULES))
        )
        return is_library and not (may_draw or self.returns_none or self.has_outside_effects)

    @property
    def is_pure_numpy(self) -> bool:
        """Whether it is a function in NumPy's main module that writes an argument only if it is told to."""
        return self._module == "numpy" and self.name not in _WRITE_AN_ARGUMENT

    @property
    def is_pure_method(self) -> bool:
        """Whether it is one of an array's that write nothing, and have no `out`."""
        return self._owner is np.ndarray and self.name in _PURE_METHODS

    @property
    def has_type_rule(self) -> bool:
        """Whether the types of numbers and arrays among its arguments decide the type of its result."""
        if isinstance(self.function, np.ufunc) or is_lapack(self.function):
            return True
        is_listed = self._module.startswith(_MODULES_WITH_TYPE_RULES) and self.name not in _NOT_FRESH
        return is_listed or (self._module == "numpy" and self.name in _FRESH)

    @property
    def is_real_or_complex(self) -> bool:
        """Whether the values of its arguments decide if its result is complex."""
        return self.name in _REAL_OR_COMPLEX or "scimath" in self._module

    @property
    def is_counted(self) -> bool:
        """Whether an integer or an extent among its arguments is the number of its results."""
        return self.name in _COUNTED

    def makes_new_arrays(self, *, has_objects: bool) -> bool:
        """Whether no values of its arguments make it return a view, if a trial call does not."""
        if has_objects or self.name in _NOT_FRESH:
            return self.name in _PRODUCTS
        plain = self._module == "numpy" and self.name in _FRESH
        return plain or isinstance(self.function, np.ufunc) or self._module.startswith(_FRESH_MODULES)
