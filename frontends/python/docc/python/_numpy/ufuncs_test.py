import numpy as np
import pytest

from docc._staging.ops import arithmetic
from docc.python._numpy import registry
from docc.python._numpy import special as special_functions
from docc_testing import agree, rng
from docc_testing.expressions import results, same_errors, same_results

UFUNCS = sorted(
    {
        x
        for x in registry.FUNCTIONS
        if isinstance(x, np.ufunc) and not x.signature and hasattr(np, x.__name__)
    },
    key=lambda each: each.__name__,
)
EXACT = """add subtract multiply divide sqrt negative positive conjugate floor ceil trunc rint copysign fmod
    remainder floor_divide divmod nextafter sign heaviside reciprocal square ldexp frexp modf fabs"""
# NumPy's own answer depends on the instruction set.
ANY_ZERO = ("minimum", "maximum", "fmin", "fmax")


def special(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True, True, False, True, False, False])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        found = [0, 1, 2, 3, 7, 8, 12, 31, 32, 63, 64, 100, high - 1, high, low, low + 1, -1, -2, -7, -12]
        return np.array([each for each in found if each >= low], dtype)
    limits = np.finfo(dtype)
    sizes = [
        0,
        limits.smallest_subnormal,
        limits.tiny,
        1e-3,
        0.5,
        1,
        1.5,
        2,
        2.5,
        3,
        50,
        710,
        limits.max,
        np.inf,
    ]
    return np.array([*sizes, *(-float(each) for each in sizes), np.nan], limits.dtype)


def pairs(dtype):
    """Every pair of special values, and then ordinary ones, to an odd length."""
    if np.dtype(dtype).kind == "c":
        a = np.empty(len(pairs(np.finfo(dtype).dtype)[0]), dtype)
        a.real, a.imag = pairs(np.finfo(dtype).dtype)
        return a, rng().permutation(a)
    a, b = (each.ravel() for each in np.meshgrid(special(dtype), special(dtype)))
    more = (rng().normal(size=(2, 200 + len(a) % 2 + 1)) * 4).astype(dtype if a.dtype.kind == "f" else int)
    return np.append(a, more[0].astype(dtype)), np.append(b, more[1].astype(dtype))


def is_compiled(ufunc, dtype):
    try:
        loop = ufunc.resolve_dtypes((np.dtype(dtype),) * ufunc.nin + (None,) * ufunc.nout)
    except TypeError:
        return False
    if loop[0].kind == "f" and np.dtype(dtype).kind != "f":
        return ufunc in (np.divide, np.sqrt, np.frexp)  # The others convert in the same way.
    return ufunc.nout == 2 or arithmetic.supports(ufunc.__name__, loop[0])


def wrong(name, got, want):
    """Where the results differ by more than the manual allows."""
    assert got.dtype == want.dtype, name
    if want.dtype.kind not in "fc":
        return got != want
    size = np.nan_to_num(np.abs([want.real, want.imag]), posinf=0).max(0)
    unit = np.spacing(np.minimum(size, np.finfo(size.dtype).max / 2))
    allowed = 0 if name in EXACT.split() and want.dtype.kind == "f" else 4 * unit
    bad = np.zeros(want.shape, bool)
    for x, y in ((got.real, want.real), (got.imag, want.imag)):
        bad |= ~((x == y) | (np.isnan(x) & np.isnan(y)) | (abs(x - y) <= allowed))
        if name not in ANY_ZERO:
            bad |= (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y)) & ~np.isnan(want)
    return bad


def check(expressions, skip=None, **arrays):
    problems = []
    for text, got, want in results(expressions, **arrays):
        name = text.removeprefix("np.").partition("(")[0]
        for x, y in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
            with np.errstate(all="ignore"):
                bad = np.flatnonzero(wrong(name, x, y) & ~(skip(name) if skip else np.False_))
            if bad.size:
                cases = [
                    (*(each[k].item() for each in arrays.values()), x[k].item(), y[k].item()) for k in bad[:3]
                ]
                problems.append(f"{text}, {bad.size} times: {cases}")
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("dtype", "?bBhHiIlLefd")
def test_every_ufunc_on_special_values(dtype):
    a, b = pairs(dtype)
    texts = [f"np.{x.__name__}({', '.join('ab'[: x.nin])})" for x in UFUNCS if is_compiled(x, dtype)]
    if a.dtype.kind == "i":
        texts[texts.index("np.power(a, b)")] = "np.power(a, np.maximum(b, 0))"

    def undefined(name):
        if name.startswith("logaddexp"):  # The sum cancels.
            return (np.maximum(a, b) < 0) & (np.maximum(a, b) > -2)
        return (a == 0) if name == "reciprocal" and a.dtype.kind != "f" else np.False_

    check(texts, undefined, a=a, b=b)


@pytest.mark.parametrize("dtype", "FD")
def test_every_ufunc_on_complex_special_values(dtype):
    a, b = pairs(dtype)
    texts = [f"np.{x.__name__}({', '.join('ab'[: x.nin])})" for x in UFUNCS if is_compiled(x, dtype)]

    def depends_on_fusing(name):
        extreme = [
            (abs(x) > 1e30) & np.isfinite(x) | (abs(x) < 1e-30) & (x != 0)
            for z in (a, b)
            for x in (z.real, z.imag)
        ]
        return np.any(extreme, axis=0) & (name in ("multiply", "square", "divide"))

    check([x for x in texts if "power" not in x], depends_on_fusing, a=a, b=b)


@pytest.mark.parametrize("dtype", "FD")
def test_complex_powers(dtype):
    a = np.array([0, 1, -1, 1j, -2 - 0.5j, 0.3 + 0.7j, np.inf, np.nan], dtype)
    b = np.array([0, 1, 2, 3, 5, -1, -4, 0.5, -0.5, 1 + 1j, -1j, np.nan], dtype)
    same_results(
        "a[:, None] ** b; a ** 2; a ** 3; a ** -1; a ** -2; a ** 7; a ** 0; a ** 0.5; 2 ** b; a[4] ** b[9]",
        a=a,
        b=b,
    )


@pytest.mark.parametrize("dtype", "efd")
def test_ldexp(dtype):
    a, n = np.meshgrid(special(dtype), [0, 1, -1, 20, -24, 130, -149, 1024, -1074, -1075, 2090, -2090, 2**40])
    check(["np.ldexp(a, n)", "np.ldexp(a, n.astype(np.int8))", "np.ldexp(a, 3)"], a=a.ravel(), n=n.ravel())


@pytest.mark.parametrize("dtype", "efd")
def test_constant_operands(dtype):
    texts = [f"a ** {n}" for n in (0, 1, 2, 3, 4, 5, -1, -2, 0.5, -0.5, 1.5, 2.0)]
    texts += ["np.power(a, 0.5)", "np.power(a, 2)", "np.add(a, 0)", "np.multiply(a, 0)", "np.subtract(0, a)"]
    texts += [
        "np.divide(a, 3)",
        "np.subtract(a, a)",
        "np.remainder(a, 2)",
        "np.floor_divide(a, 0.1)",
        "2 ** a",
    ]
    check(texts, a=pairs(dtype)[0])


@pytest.mark.parametrize("dtype", "?bLedD")
def test_casts(dtype):
    a = pairs(dtype)[0]
    texts = [f"a.astype('{code}')" for code in "?efdFD"]
    texts += [f"n.astype('{code}')" for code in "bBhHiIlL"]
    check(texts, a=a, n=np.where(abs(a) < 100, abs(a), 1).astype(dtype) if a.dtype.kind in "fc" else a)


def test_python_numbers_are_weak():
    same_results(
        """b + n; b * x; b + z; b + t; f + n; f * x; f * z; h + x; h * z; u + n; u / n; u // n; m + n
        m * x; m + t; f * np.float64(x); b + np.int64(n); b + u; u + b.astype(np.int64); f + b; h + b
        f[0] * x; b[0] + n; np.add(n, x); np.sqrt(n); np.add(t, t); np.maximum(f, n); b < 1000; u > -1
        u == b; b < n * 100; n - b; u < 2**63 + 5; f == 0.1; f + 1e300; f * np.array(2.0)
        np.where(m, f, x); np.where(m, b, n); np.where(m, n, x); np.where(m, b, 100); np.clip(b, -1000, n)
        np.clip(f, None, x); np.clip(b, 0.5, 2); np.clip(u, -1, 2); m ** 2; np.add(b, b, dtype=np.float32)
        np.multiply(f, 2, dtype=int, casting="unsafe"); np.float32(x) * n; f + 2**70; np.divmod(b, n)
        np.divmod(x, f); np.modf(x); np.frexp(n); np.gcd(n, 12); np.lcm(b, n); np.ldexp(x, n)""",
        **{name: np.arange(1, 6).astype(code) for name, code in zip("bfhu", "bfeL", strict=True)},
        m=np.arange(5) % 2 == 0,
        n=3,
        x=0.1,
        z=1 + 2j,
        t=True,
    )


def test_order_and_outer():
    a = rng().random((3, 4, 5))
    same_results(
        """a.T + 1; a.T + f.T; a + f; f * f[0]; f + v; np.sqrt(a.transpose(1, 0, 2)); -a[::-1]
        np.where(f > 0.5, f, 0); f.astype("f4"); f.astype("f4", order="C"); f.astype(float, copy=False)
        np.clip(f, 0.2, 0.8); f.real; f.imag; f.conj(); +f; np.add.outer(v, v); np.multiply.outer(a[0], v)
        np.less.outer(v, 0.5); np.subtract.outer(f[0], f[1]); np.add.outer(v.astype("f4"), 2.0); f ** 1
        np.clip(f, v, 0.7); np.clip(f)""",
        a=a, f=np.asfortranarray(a), v=a[0, 0].copy(),
    )  # fmt: skip


def test_out_and_where():
    def f(a, b, n, out, wide):
        first = np.add(a, b, out=out)
        np.divide(a, b, out=wide[0], where=b != 0)
        np.negative(a[::-1], a)
        np.sqrt(2.0, out=wide[1], where=a < -3)
        np.multiply(b[:-1], 2, out=(b[1:],))
        np.power(2, n, out=n, where=n >= 0)
        np.add(a, 1, out=wide[2:4])
        np.copyto(wide[3], b, where=b > 2)
        np.clip(a, -4, -2, out=a)
        np.clip(b, 1, 2, out=wide[4:])
        return first

    agree(f, np.arange(37.0), np.arange(37.0) % 3, np.arange(-3, 5), np.zeros(37, "f4"), np.ones((6, 37)))


def test_errors():
    same_errors(
        """b + 300; b + n * 100; u + -1; u - n * -1; b ** -1; b ** -b; m - m; -m; a & a; a + a[:3]
        np.add(a, a, out=b); np.add(a, 1, out=a[:2]); np.add(a, 1, out=a, where=b)
        np.add(a, 1, out=frozen); np.gcd(a, a); np.ldexp(a, a); np.floor(a + 1j); np.add(a, a, dtype=int)
        a.astype(int, casting="safe"); np.add(a[:, None], a, out=a); np.copyto(b, a); np.copyto(b, 300)
        np.divmod(a, 1j); a.item(); np.int8(n * 100)""",
        a=np.ones(5), b=np.ones(5, "i1"), u=np.ones(5, "u1"), m=np.ones(5, bool), n=3,
        frozen=np.broadcast_to(np.ones(5), 5),
    )  # fmt: skip


def test_scipy_special():
    scipy_special = pytest.importorskip("scipy.special")
    special_functions.register()
    a = np.append(special("f"), np.linspace(-7, 7, 20001))
    for name in special_functions.NAMES:
        ufunc = getattr(scipy_special, name)
        found = results(
            ["g(a)", "g(b)", "g(n)"], g=ufunc, a=a, b=a.astype("f4"), n=np.arange(-3, 4, dtype="i1")
        )
        with np.errstate(all="ignore"):
            assert not any(wrong(name, got, want).any() for _, got, want in found)
