import numpy as np
import pytest

from docc.python import CompileError, native
from docc_testing import TARGETS, agree, optimized, rng

Z = rng().normal(size=(37, 80)) + 1j * rng(1).normal(size=(37, 80))


def of_complex_numbers(z):
    return np.tan(z), np.arcsin(z.T), np.log1p(z[::2, 1:]), np.arctan(z[3, ::-3]), np.tan(z.astype("F") * 2)


def test_the_values_and_layouts_are_numpys():
    agree(of_complex_numbers, Z, exact=True, then=[(Z[:4, :0],), (Z[:4, :1],)])
    assert "extern host" not in optimized(of_complex_numbers, Z)
    assert native(of_complex_numbers)(Z)[1].flags.f_contiguous


def test_two_operands_and_an_output():
    def f(a, b, out):
        np.nextafter(a, b[0], out=out, where=a > 0)
        np.nextafter(out[::-1], 2, out=out)
        return np.nextafter(a[:, :1], b), np.nextafter(b[0, 0], a), np.nextafter(a > 0, b > 0)

    a, b = Z.real.astype("e"), Z.imag.astype("e")
    agree(f, a, b, np.zeros_like(a), exact=True)


def test_a_loop_around_the_call_still_runs_on_threads():
    def f(z, out):
        for i in range(len(z)):
            out[i] = np.tan(z[i] * out[i])[0]

    agree(f, Z, Z[:, 0].copy())
    assert " parallel" in next(x for x in optimized(f, Z, Z[:, 0].copy()).splitlines() if " for " in x)


def test_it_cannot_be_exported(tmp_path):
    with pytest.raises(CompileError, match="needs Python"):
        native(of_complex_numbers).export(tmp_path, Z)


def test_numpys_loop_runs_where_it_is_faster_and_nothing_would_fuse(monkeypatch, tmp_path):
    def alone(x, c):
        return np.sinh(x), np.cbrt(x.T), x**c, np.power(x, x), np.tan(x[::2, ::-3])

    def fused(x, c):
        for _ in range(len(x)):
            x[0] = np.sinh(x[1])
        return np.sinh(x * c), x**2.5, x ** x[0]

    monkeypatch.setattr("docc.python._numpy.ufunc_loops._is_vectorized", lambda *_: True)
    x = rng().uniform(0.1, 2, (130, 130))
    agree(alone, x, 1.7, exact=True, targets=TARGETS, then=[(x[:0], 0.5), (x.astype("f"), 0.5)])
    assert native(alone).explain(x, 1.7).code.count("docc_ufunc") > 4
    assert "docc_ufunc" not in native(fused).explain(x, 1.7).code
    assert "docc_ufunc" not in native(alone, approximate_math=True).explain(x, 1.7).code
    native(alone).export(tmp_path, x, 1.7)
