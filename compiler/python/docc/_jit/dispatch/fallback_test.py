"""With `fallback=True`, whatever keeps a function from being compiled runs the plain one, and only that."""

import numpy as np
import pytest
import scipy.sparse

from docc import _core
from docc.python import DoccPerformanceWarning, native
from docc_testing import assert_same, variant_count


def falls_back(function, *arguments):
    with pytest.warns(DoccPerformanceWarning, match="runs uncompiled"):
        return native(function, fallback=True)(*arguments)


class Model:
    def total(self):
        return self.X.sum()

    def fit(self, x):
        self.X = x
        return self.total()


def test_an_attribute_that_is_assigned_and_then_read():
    model, x = Model(), np.ones(3)
    assert native(Model.fit, fallback=True)(model, x) == 3
    assert model.X is x


def bump(a):
    a += 17


def test_no_c_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", str(tmp_path / "absent"))
    a = np.zeros(2)
    with pytest.raises(RuntimeError, match="absent"):
        native(bump)(a)
    falls_back(bump, a)
    assert a[0] == 17


def test_a_fault_of_the_optimizer_is_met_once(monkeypatch, tmp_path):
    def fail(*_):
        attempts.append(1)
        raise IndexError("map::at")

    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))
    monkeypatch.setattr(_core, "optimize", fail)
    compiled, a, attempts = native(bump, fallback=True), np.zeros(2), []
    with pytest.warns(DoccPerformanceWarning, match="map::at"):
        compiled.compile(a).compile(a)(a)
    compiled(a)
    assert a[0] == 34 and attempts == [1]


def test_ints_past_64_bits():
    compiled = native(lambda n, pair: n * pair[0], fallback=True)
    with pytest.warns(DoccPerformanceWarning):
        for arguments in ((2**70, (3,)), (5, (3,)), (2**62, (4,)), (5, (-(2**70),)), (6, (3,))):
            assert_same(compiled(*arguments), compiled.py_func(*arguments))
    assert variant_count(compiled) == 2


def test_an_int_that_outgrows_64_bits_after_a_write_writes_once():
    def grow(a, n):
        a += 1
        return n * n

    a = np.zeros(2)
    with pytest.warns(DoccPerformanceWarning):
        assert native(grow, fallback=True)(a, 2**40) == 2**80
    assert a[0] == 1


def test_a_host_call_whose_result_has_another_type():
    def resized(a):
        return np.resize(a * 2, a + 0)

    compiled = native(resized)
    assert_same(compiled(np.array([2, 3])), resized(np.array([2, 3])))
    with pytest.warns(DoccPerformanceWarning, match="returned a 3-d"):
        assert_same(compiled(np.array([2, 3, 4])), resized(np.array([2, 3, 4])))


def test_what_only_the_run_could_refuse_is_not_compiled():
    def count(matrix):
        matrix.eliminate_zeros()
        return matrix.nnz

    def options(a):
        chosen = {}
        for k in range(len(a)):
            a[k] += 1
            if k > 5:
                chosen["axis"] = 0
        return a.sum(**chosen)

    matrix = scipy.sparse.csr_array(np.eye(3))
    matrix.data[0] = 0
    assert falls_back(count, matrix) == 2
    assert falls_back(options, np.zeros(3)) == 3
