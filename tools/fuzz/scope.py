"""What a program under construction has: sizes, arrays, scalars and loop counters."""

import contextlib
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from docc_testing import TARGETS
from tools.fuzz.case import Numbers

T = TypeVar("T")

_DTYPES = {
    "float64": 50,
    "float32": 14,
    "int64": 14,
    "int32": 6,
    "int16": 1,
    "int8": 2,
    "uint8": 2,
    "uint32": 1,
    "uint64": 1,
    "complex128": 3,
    "complex64": 1,
    "float16": 1,
    "bool": 1,
}


class Axis(NamedTuple):
    """A length: all of a size, or the part of it that a window takes."""

    size: str
    """A variable or a literal."""
    window: str = "all"
    """`all`, `less1`, `less2`, `half`, or `before:COUNTER`."""


Shape = tuple[Axis, ...]


class Array(NamedTuple):
    name: str
    shape: Shape


class Parameter(NamedTuple):
    name: str
    sizes: tuple[str, ...]
    dtype: str
    indexes: str | None = None
    """For an array of subscripts, the size that they stay below."""


class Counter(NamedTuple):
    name: str
    size: str
    margin: int = 0
    """How far it stays from both ends of the size."""


class Scope:
    """Parameters and variables come into being when an expression first asks for one."""

    def __init__(self, source: random.Random) -> None:
        self.random = source
        self._tastes: dict[Any, float] = {}
        self.sizes = self.weighted(
            {("n",): 4, ("n", "m"): 5, ("n", "m", "k"): 2, ("n", "3"): 1, ("n", "2"): 1}
        )
        self.dtype = self.weighted(_DTYPES)
        self.mixes_dtypes = self.chance(0.2)
        self.fault_rate = self.weighted({0.0: 7, 0.06: 1})
        self.numbers = Numbers.SHORT
        self.targets: tuple[str, ...] = TARGETS
        self.preparations: list[str] = []
        """Statements that give the arguments special values, before each call."""
        self.gathers = self.chance(0.3)
        """Whether the program uses masks and index arrays."""
        self.parameters: list[Parameter] = []
        self.scalar_parameters: list[str] = []
        self.prologue: list[str] = []
        self.helpers: list[str] = []
        self.variables: list[str] = []
        """The scalars that the prologue sets."""
        self.arrays: list[Array] = []
        self.scalars: list[str] = []
        self.counters: list[Counter] = []
        self.loop_depth = 0
        self.in_helper = False
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, choices: Mapping[T, float]) -> T:
        """Each program has its own tastes, so that some are dense in what is rare overall."""
        for choice in choices:
            if choice not in self._tastes:
                self._tastes[choice] = self.pick(0.2, 1, 1, 1, 1, 5)
        weights = [weight * self._tastes[choice] for choice, weight in choices.items()]
        return self.random.choices(list(choices), weights)[0]

    def recent(self, choices: Sequence[T]) -> T:
        return choices[-1] if self.chance(0.55) else self.random.choice(choices)

    def faulty(self) -> bool:
        """Whether to write something here that may well raise."""
        return self.chance(self.fault_rate)

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    @property
    def is_integral(self) -> bool:
        return self.dtype[0] in "iub"

    def size(self) -> str:
        return self.random.choice(self.sizes)

    def shape(self, rank: int) -> Shape:
        return tuple(Axis(self.size()) for _ in range(rank))

    def new_parameter(self, sizes: Sequence[str]) -> Array:
        dtype = self.weighted(_DTYPES) if self.mixes_dtypes and self.chance(0.5) else self.dtype
        name = self.fresh("a" if len(sizes) == 1 else "A")
        self.parameters.append(Parameter(name, tuple(sizes), dtype))
        return Array(name, tuple(map(Axis, sizes)))

    def visible(self) -> list[Array]:
        given = [each for each in self.parameters if each.indexes is None]
        return [*(Array(each.name, tuple(map(Axis, each.sizes))) for each in given), *self.arrays]

    def array(self, *sizes: str) -> Array:
        """An array of just these sizes."""
        found = [each for each in self.visible() if each.shape == tuple(map(Axis, sizes))]
        if not found or self.chance(0.6 / len(found) ** 2):
            return self.new_parameter(sizes)
        return self.recent(found) if self.arrays else self.pick(*found)

    def subscripts(self, length: str, bound: str) -> str:
        """An array of `length` subscripts below `bound`."""
        for each in self.parameters:
            if (each.sizes, each.indexes) == ((length,), bound):
                return each.name
        dtype = self.pick("int64", "int64", "int32", "uint8")
        self.parameters.append(Parameter(self.fresh("idx"), (length,), dtype, bound))
        return self.parameters[-1].name

    def scalar_parameter(self, name: str) -> str:
        """`p` is a small integer, `alpha` a number like the arrays' and `flag` a bool."""
        if name not in self.scalar_parameters:
            self.scalar_parameters.append(name)
        return name

    def variable(self) -> str:
        """A scalar that may be assigned anywhere."""
        if not self.variables or self.chance(0.5 / len(self.variables)):
            self.variables.append(self.fresh("s"))
            usual = "0" if self.is_integral else "0.0"
            first = self.pick(usual, usual, usual, "0", "1", "-2", f"np.{self.dtype}(1)", "False", "0.0")
            self.prologue.append(f"{self.variables[-1]} = {first}")
        return self.recent(self.variables)

    @contextlib.contextmanager
    def block(self, *counters: Counter, loop: bool = False) -> Iterator[None]:
        """What is defined inside is forgotten afterwards, but for a rare name that may then be unbound."""
        arrays, scalars, outer = len(self.arrays), len(self.scalars), len(self.counters)
        self.counters += counters
        self.loop_depth += loop
        yield
        self.loop_depth -= loop
        del self.arrays[arrays:], self.counters[outer:]
        if self.chance(0.9):
            del self.scalars[scalars:]
        if counters and self.chance(0.04):
            self.scalars.append(counters[0].name)
