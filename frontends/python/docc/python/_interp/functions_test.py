"""Calls, closures, and the objects that arguments come in."""

import collections
import dataclasses
import functools
import importlib.util
import linecache
import typing

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, needs_python, rng, variant_count

X = rng().random(20)


class Point(typing.NamedTuple):
    position: np.ndarray
    mass: float

    def moment(self):
        return self.position * self.mass


@dataclasses.dataclass
class Grid:
    values: np.ndarray
    spacing: float = 0.5
    mode: str = "wrap"

    @property
    def width(self):
        return self.spacing * len(self.values)

    @native
    def area(self, scale=1):
        return self.values.sum() * self.width * scale


def test_every_way_of_passing_arguments():
    def helper(a, /, b=2, *rest, c, d=4.0, **more):
        return a * b + c * d + len(rest) + more.get("e", 0)

    def caller(x, y=1, *extra, scale=2.0, **named):
        return helper(x, c=y), helper(x, *extra, c=scale, **named), helper(1, 2, 3, d=x, c=1)

    compiled = native(caller)
    for args, kwargs in [((X,), {}), ((X, 3, 5, 6), {"e": 0.5}), ((), {"scale": 7, "x": X})]:
        np.testing.assert_allclose(compiled(*args, **kwargs), caller(*args, **kwargs))


def test_closures_lambdas_and_functions_as_arguments():
    def integrate(f, x):
        step = x[1] - x[0]

        def slope(t, k=2):
            return f(t) * step * k

        twice = lambda g, t: g(g(t))  # noqa: E731
        return sum(slope(t) for t in x), twice(slope, x), twice(f, 0.5)

    def scaled(factor):
        return lambda t: t * factor

    cases = [np.sin, scaled(3.0), scaled(4.0), native(scaled(5)), functools.partial(np.multiply, 2.0)]
    agree(integrate, cases[0], X, then=[(f, X) for f in cases[1:]])


def test_a_new_closure_of_the_same_code_does_not_compile_again():
    apply = native(lambda f, x: f(x))
    assert [apply(lambda t: t * k, 2.0) for k in (1.0, 2.0, 3.0)] == [2.0, 4.0, 6.0]  # noqa: B023
    assert variant_count(apply) == 1


def test_named_tuples_dataclasses_dicts_and_lists():
    def step(point, grid, settings, rates):
        grid.values *= settings["gain"]
        moved = Point(point.position + grid.width, mass=rates[-1])
        return (
            moved,
            moved._replace(mass=1).moment(),
            grid.area(2) if grid.mode == "wrap" else settings.get("no", 1),
        )

    point = Point(X, 2.0)
    agree(
        step,
        point,
        Grid(X),
        {"gain": 2},
        [1, 2.5],
        then=[(point, Grid(X[:3], 2.0, "edge"), {"gain": 0.5}, [3])],
    )
    assert Grid(np.ones(4)).area(scale=3) == 24


def test_an_integer_argument_can_choose_the_axis():
    agree(
        lambda m, axis, keep: m.sum(axis, keepdims=keep),
        X.reshape(4, 5),
        0,
        True,
        then=[(X.reshape(4, 5), -1, False)],
    )


def load(path, text):
    path.write_bytes(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    "text",
    [
        b"def f(x):\r\n\tif x > 0:\r\n\t\treturn (x *\r\n  2)\r\n",
        "\ufeffdef f(x):\n    größe = x; Δ = 2\n    return größe * Δ".encode(),
        "# coding: latin-1\ndef f(é):\n    '''ü'''\n\f\n    return é * 2\n".encode("latin-1"),
        b"g, f = lambda x: x * 3, lambda x: x * 2\n",
        b"f = (lambda k: lambda x: x * k)(2)\n",
        b"if True:\n    def f(x):\n        s = '''\nleft'''\n        return x * 2\n",
    ],
)
def test_source_files_as_people_save_them(text, tmp_path):
    assert native(load(tmp_path / "module.py", text).f)(21) == 42


def test_source_from_a_notebook_cell(monkeypatch):
    text, names = "import math\ndef f(x):\n    return math.sqrt(x)\n", {}
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(text), None, text.splitlines(True), "<cell 1>"))
    exec("import math", names)
    exec(compile(text.replace("import math", ""), "<cell 1>", "exec"), names)
    assert native(names["f"])(9) == 3


def test_source_that_is_missing_or_edited_runs_in_python(tmp_path):
    needs_python("not available", eval("lambda x: x"), 1)
    module = load(tmp_path / "edited.py", b"def f(x):\n    return x + 1\n")
    (tmp_path / "edited.py").write_text("def f(x):\n    return x - 1\n")
    needs_python("no longer what Python loaded", module.f, 1)


class Vector(collections.namedtuple("Vector", "x y")):
    def __iter__(self):
        return iter((self.y, self.x))


class Backwards(list):
    def __iter__(self):
        return reversed(self[:])


class Cached:
    @functools.cached_property
    def total(self):
        return 1.0


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (lambda v: Vector(v, v), 1.0),
        (lambda items: [2 * x for x in items], Backwards([1.0, 2.0])),
        (lambda c: c.total, Cached()),
    ],
)
def test_an_object_with_behaviour_of_its_own_is_not_taken_for_a_plain_one(function, argument):
    needs_python("", function, argument)


def test_a_loop_over_an_object_calls_its_own_method():
    agree(lambda v: [2 * x for x in v], Vector(1.0, 2.0))


def test_a_replaced_property_is_noticed(monkeypatch):
    width = native(lambda grid: (grid.width, getattr(grid, "depth", 7), hasattr(grid, "mode")))
    assert width(Grid(X)) == (10, 7, True)
    monkeypatch.setattr(Grid, "width", property(lambda self: -1))
    assert width(Grid(X)) == (-1, 7, True)


def test_another_range_does_not_compile_again():
    total = native(lambda steps: sum(steps))  # noqa: PLW0108
    assert [total(range(n)) for n in (3, 4, 50)] == [3, 6, 1225]
    assert variant_count(total) == 1


@np.errstate(divide="ignore")
def inverse(x, scale=1):
    return scale / x


def test_errstate_as_a_decorator():
    @np.errstate(all="ignore")
    def outer(x, n=2):
        @np.errstate(over="ignore")
        def square(v):
            return v * v

        x[1:] += x[:-1]
        return inverse(square(x), scale=n)

    agree(outer, X, then=[(X[:3], 0.5)])
    for mode in ("raise", "print", "log"):
        needs_python("'ignore' or 'warn'", np.errstate(all=mode)(inverse), X)
