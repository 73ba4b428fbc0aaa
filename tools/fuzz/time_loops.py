"""Writes time loops whose steps make new arrays and rebind their fields, as explicit solvers do.

Every flux is bounded and every coefficient is an integer, so the fields stay exact for many steps.
"""

from collections.abc import Callable

from tools.fuzz.scope import Scope
from tools.fuzz.statements import indented

# Some are cheap enough for the compiler to compute them again, and others stay in temporary arrays.
_FLUXES = (
    "np.clip(X, -2, 3)",
    "np.sign(X - Y)",
    "np.minimum(np.abs(X), 4)",
    "np.where(X > Y, 1, -1).astype(X.dtype)",
    "X % 5",
    "X * Y % 7",
    "(X + Y) // 3 % 4",
)
# Each is the part of a field that is updated, and the difference of the flux there.
_DIFFERENCES = (
    ("1:", "F[1:] - F[:-1]"),
    (":-1", "F[1:] - F[:-1]"),
    ("1:-1", "F[2:] - F[:-2]"),
    ("1:-1", "F[2:] - 2 * F[1:-1] + F[:-2]"),
    ("2:-2", "F[4:] - F[3:-1] + F[1:-3] - F[:-4]"),
)
_PLANE_DIFFERENCES = (
    ("1:-1, 1:-1", "F[2:, 1:-1] + F[:-2, 1:-1] - F[1:-1, 2:] - F[1:-1, :-2]"),
    (":, 1:", "F[:, 1:] - F[:, :-1]"),
)


class _Solver:
    """Each scheme writes the statements of one field's step, and returns the name of its next value."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._sizes = scope.pick(["n"], ["n"], ["n", "m"])
        self._counter = scope.fresh("step")
        self._before: list[str] = []
        self._step: list[str] = []
        self._fields = [self._field() for _ in range(scope.pick(1, 1, 1, 2, 2, 3))]

    def _field(self) -> str:
        scope = self._scope
        scope.scalars.append(name := scope.fresh("u"))
        self._before.append(f"{name} = {scope.new_parameter(self._sizes).name}{scope.pick('', '.copy()')}")
        return name

    def _named(self, stem: str, value: str) -> str:
        name = self._scope.fresh(stem)
        self._step.append(f"{name} = {value}")
        return name

    def _flux(self, field: str) -> str:
        other = self._scope.pick(field, *self._fields)
        return self._named("f", self._scope.pick(*_FLUXES).replace("X", field).replace("Y", other))

    def _difference(self, flux: str) -> tuple[str, str]:
        part, text = self._scope.pick(*_DIFFERENCES, *_PLANE_DIFFERENCES * (len(self._sizes) - 1))
        return part, text.replace("F", flux)

    def _rate(self, field: str) -> str:
        flux = self._flux(field)
        if self._scope.chance(0.15):
            return self._named("r", f"np.roll({flux}, {self._scope.pick(1, -1)}, -1) - {flux}")
        rate, (part, difference) = self._named("r", f"np.zeros_like({field})"), self._difference(flux)
        self._step.append(f"{rate}[{part}] = {difference}")
        return rate

    def _upwind(self, field: str) -> str:
        part, difference = self._difference(self._flux(field))
        new = self._named("w", self._scope.pick(f"{field}.copy()", f"np.array({field})", f"{field} + 1"))
        self._step.append(f"{new}[{part}] -= {difference}")
        return new

    def _runge_kutta(self, field: str) -> str:
        """With one stage it is Euler's method, and with two the midpoint method or Heun's."""
        rates = [self._rate(field)]
        for _ in range(self._scope.pick(0, 1, 1, 2, 3)):
            rates.append(self._rate(self._named("h", f"{field} + {rates[-1]}")))
        return self._named("w", f"{field} + {self._scope.pick(f'2 * {rates[-1]}', ' + '.join(rates))}")

    def _leapfrog(self, field: str) -> str:
        old = self._field()
        new = self._named("w", f"{old} + 2 * {self._rate(field)}")
        self._step.append(f"{old} = {field}{self._scope.pick('', '', '.copy()')}")
        return new

    def _swap(self, field: str) -> str:
        spare, (part, difference) = self._field(), self._difference(self._flux(field))
        self._step.append(f"{spare}[{part}] = {field}[{part}] + ({difference})")
        new = self._named("w", spare)
        self._step.append(f"{spare} = {field}")
        return new

    def _advance(self, field: str) -> str:
        scope = self._scope
        schemes: list[Callable[[str], str]] = [self._upwind, self._runge_kutta] * 2
        new = scope.pick(*schemes, self._leapfrog, self._swap)(field)
        if scope.chance(0.25):
            self._step.append(f"{new}[0] = {scope.pick('0', self._counter, f'{new}[1]', f'{new}[-2]')}")
        if scope.chance(0.1):
            self._step.append(f"{scope.variable()} += {new}.{scope.pick('sum', 'max')}()")
        return new

    def write(self) -> list[str]:
        scope = self._scope
        if len(self._fields) > 1 and scope.chance(0.5):
            advanced = [self._advance(field) for field in self._fields]
            self._step.append(f"{', '.join(self._fields)} = {', '.join(advanced)}")
        else:
            for field in self._fields:
                new = self._advance(field)
                self._step.append(f"{field}{'[:]' * scope.chance(0.15)} = {new}")
        steps = scope.pick("4", "7", None, None) or f"{scope.pick(1, 2, 3)} * {scope.scalar_parameter('p')}"
        return [*self._before, f"for {self._counter} in range({steps}):", *indented(self._step)]


def write_time_loop(scope: Scope) -> list[str]:
    """The body of a whole program."""
    scope.dtype, scope.mixes_dtypes = scope.pick("float64", "float64", "float32", "int64"), False
    return _Solver(scope).write()
