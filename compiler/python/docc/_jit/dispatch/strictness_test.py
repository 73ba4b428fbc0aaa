"""A caller who asks NumPy to raise gets the exception."""

import io
import threading
import warnings

import numpy as np
import pytest

from docc.gpu import to_device
from docc.python import DoccPerformanceWarning, native
from docc_testing import rng, variant_count
from docc_testing.fixtures import emulated  # noqa: F401

ZEROS = np.zeros(2)


def reciprocal(x):
    return 1 / x


@pytest.mark.parametrize("target", ["none", "cuda"])
def test_an_errstate_that_raises_is_obeyed_while_it_lasts(target):
    compiled = native(reciprocal, target=target)
    for _ in range(2):
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            compiled(ZEROS)
        assert np.isinf(compiled(ZEROS)).all()
    assert variant_count(compiled) == 1


def test_an_errstate_has_no_say_about_device_arrays():
    with np.errstate(all="raise"):
        assert np.isinf(native(reciprocal, target="cuda")(to_device(ZEROS)).get()).all()


def test_a_quantized_product_stays_quantized():
    compiled, a = native(lambda a: a @ a, contraction_precision="int2"), rng().random((8, 8))
    with warnings.catch_warnings(action="error"):
        assert not np.allclose(compiled(a), a @ a)


def test_seterr_and_an_integer_that_wraps():
    compiled, before = native(lambda a: a[0] * a[0]), np.geterr()
    assert compiled(np.uint8([200])) == 64
    np.seterr(all="raise")
    try:
        with pytest.raises(FloatingPointError):
            compiled(np.uint8([200]))
    finally:
        np.seterr(**before)


def test_an_errstate_that_calls_or_logs():
    compiled, calls, log = native(reciprocal), [], io.StringIO()
    with np.errstate(divide="call", call=lambda kind, _: calls.append(kind)):
        compiled(ZEROS)
    with np.errstate(divide="log", call=log):
        compiled(x=ZEROS)
    assert calls == ["divide by zero"] and "divide by zero" in log.getvalue()


def test_the_errstate_of_another_thread_does_not_count():
    compiled, results = native(reciprocal), []
    with np.errstate(all="raise"):
        thread = threading.Thread(target=lambda: results.append(compiled(ZEROS)))
        thread.start()
        thread.join()
        with pytest.raises(FloatingPointError):
            compiled(ZEROS)
    assert np.isinf(results).all() and variant_count(compiled) == 1


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (reciprocal, {}),
        (reciprocal, {"category": RuntimeWarning}),
        (reciprocal, {"message": "divide by zero encountered in div"}),
        (reciprocal, {"module": __name__}),
        (lambda x: x[:0].mean(), {"message": "Mean of empty"}),
        (lambda x: (x * 1j).astype(float), {"category": np.exceptions.ComplexWarning}),
    ],
)
def test_warnings_that_are_made_errors(function, settings):
    compiled = native(function)
    with warnings.catch_warnings():
        compiled(ZEROS)
        warnings.filterwarnings("error", **settings)  # Changes the list in place.
        with pytest.raises(RuntimeWarning):
            compiled(ZEROS)
    compiled(ZEROS)


@pytest.mark.parametrize(
    "filters",
    [
        [{"action": "error", "category": DeprecationWarning}],
        [{"action": "error", "category": DoccPerformanceWarning}],
        [{"action": "error", "message": "something else"}],
        [{"action": "error"}, {"action": "ignore", "category": RuntimeWarning}],
    ],
)
def test_other_filters_leave_the_function_compiled(filters):
    compiled = native(reciprocal)
    with warnings.catch_warnings(), np.errstate(under="warn", over="ignore"):
        for each in filters:
            warnings.filterwarnings(**each)
        compiled(ZEROS)
    assert variant_count(compiled) == 1
