"""The heap of a function for a GPU, or with probes."""

import numpy as np
import pytest

from docc.python import CompileError, native
from docc_testing import agree, assert_same, rng
from docc_testing.devices import GPU_TARGETS, compile_for
from docc_testing.fixtures import emulated  # noqa: F401

X = rng().random(300)


def relax(u, steps):
    errors, states, seen = [], [u], {}
    for step in range(steps):
        u = 0.5 * (u + np.roll(u, 1))
        errors.append(float(np.abs(u - states[-1]).max()))
        seen[step % 3] = seen.get(step % 3, 0) + 1
        states.append(u)
        if len(states) > 3:
            states.pop(0)
    return u, errors, seen, np.stack(states), np.array(errors)


def test_lists_and_dicts_beside_kernels():
    agree(relax, X, 7, then=[(X, 0)], targets=GPU_TARGETS)


def test_the_arrays_in_a_list_come_back_on_the_host():
    def history(u, steps):
        states = [u * 2]
        for _ in range(steps):
            states.append(states[-1] + u)
        return states

    agree(history, X, 4, targets=GPU_TARGETS)


def test_a_gpu_target_leaves_changes_of_the_callers_lists_to_python():
    def note(u, found):
        for k in range(len(u)):
            found.append(u[k])

    assert "cannot change its caller's" in str(native(note, target="cuda").explain(X, []))
    agree(note, X, [], targets=["cuda"], may_run_in_python=True)


@pytest.mark.parametrize("options", [{"capture_args": True}, {"instrumentation_mode": "ols"}], ids=str)
def test_probes(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compiled = native(relax, target="openmp", **options)
    assert_same(compiled(X, 7), relax(X, 7))
    assert compiled._splits is None


def test_with_device_arrays_such_a_change_is_an_error_that_names_it():
    def note(u, found):
        u *= 0.5
        found.append(float(u.sum()))

    with pytest.raises(CompileError, match="caller's lists"):
        compile_for("cuda:resident", note)(X.copy(), [])
