"""Where eager mode rounds to float16 and bfloat16, and what it does at the ends of float32's range."""

import math

import pytest
import torch
from torch.nn import functional

from frontends.pytorch.tests.helpers import check, run

aten = torch.ops.aten
halves = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    torch._dynamo.reset()


def operands(dtype):
    """Whole vectors, as ATen rounds otherwise in the rest. 0.1 and 0.3 round in opposite directions."""
    x, y = (torch.randn(1024).to(dtype) for _ in range(2))
    x[:4] = torch.tensor([0.1, 0.3, -0.1, -0.3])
    return x, y


def assert_same_bits(got, want):
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True)


@halves
def test_numbers_are_rounded_as_in_eager_mode(dtype):
    def function(x, y, s, counts):
        return {
            "sums": [x + 0.1, x - 0.1, 0.1 - x, x + 2049, x + s, s + x, x + counts],
            "alpha": [x.add(y, alpha=0.3), x.sub(0.1, alpha=0.3), torch.rsub(x, y, alpha=0.3)],
            "products": [x * 0.1, 0.1 * x, torch.mul(0.1, x), x * s, s * x, x * counts, x * counts[:1]],
            "quotients": [x / 0.3, 0.3 / x, x / s, s / x, x // 0.1, x % 0.1, 100.1 % x, x.fmod(s)],
            "powers": [x.abs() ** 0.3, x.abs() ** s, 1.0203**x, x**3, x**-2],
            "bounds": [x > 0.1, x <= s, x.clamp(-0.1, 0.3), functional.threshold(x, 0.3, 0.1)],
            "choices": [torch.where(x > 0, x, 0.1), x.masked_fill(x > 0, 0.1)],
            "shrinks": [f(x, n) for f in (functional.softshrink, functional.hardshrink) for n in (0.1, 0.3)],
            "others": [functional.leaky_relu(x, 0.1), x.lerp(y, 0.3), x.addcmul(y, y, value=0.3), x.hypot(s)],
            "gradient": aten.threshold_backward(y, x, 0.3),
            "from float64": (x.double() * 0 + 1 + torch.finfo(dtype).eps / 2 + 1e-12).to(dtype),
        }

    check(function, *operands(dtype), torch.tensor(0.3), torch.arange(2051, 3075), tolerance=0)


@halves
def test_operations_that_round_at_several_steps(dtype):
    def function(x, y):
        return [
            *(torch.div(x * 50, y, rounding_mode=mode) for mode in ("floor", "trunc")),
            1000.3 // x,
            x.xlogy(0.3),
            torch.special.xlog1py(x, 0.3),
            x.logit(0.1),
            functional.huber_loss(x, y, reduction="none", delta=0.3),
            functional.smooth_l1_loss(x, y, reduction="none", beta=0.3),
            torch.addr(x[:64], x[:64], y[:64], beta=0.3, alpha=0.1),
        ]

    x, y = operands(dtype)
    assert_same_bits(run(function, x, y)[0], function(x, y))


def test_a_dynamic_number_and_gradients():
    def function(x, number):
        return [x + number, number * x, functional.softshrink(x, 0.3), functional.dropout(x, 0.1)]

    def observe(function, number):
        torch.manual_seed(1)
        results = function(x, number)
        return results, torch.autograd.grad(results[2:], x, [y, y])

    x, y = operands(torch.bfloat16)
    x.requires_grad_()
    compiled = torch.compile(function, backend="docc", dynamic=True)
    for number in (0.1, 0.7):
        assert_same_bits(observe(compiled, number), observe(function, number))


def test_layer_norm_does_not_hide_an_overflow():
    x = torch.tensor([[3e38, -3e38, 1, 2], [3e38, 0, 1, 2], [3e38] * 4, [1e18, 0, 1, 2]])
    check(lambda x: functional.layer_norm(x, [4]), x)


def test_remainders_by_a_subnormal_are_exact():
    def function(a, b):
        return a % b, a.fmod(b)

    a, b = torch.randn(64), torch.full([64], 1e-40)
    assert_same_bits(run(function, a, b)[0], [x.float() for x in function(a.double(), b.double())])


def test_an_infinite_weight_meets_the_padding():
    def function(x, weights):
        return functional.conv2d(x, weights, padding=1)

    x, weights = torch.rand(2, 8, 6, 6) + 1, torch.rand(8, 8, 3, 3)
    weights[0, 0, 0, 0] = math.inf
    want = functional.conv2d(functional.pad(x, [1] * 4), weights)
    torch.testing.assert_close(run(function, x, weights)[0], want, equal_nan=True)
