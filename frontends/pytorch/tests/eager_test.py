"""What tracing would lose of eager mode: random streams, aliasing, strides and errors."""

import math
import re

import pytest
import torch
from torch import nn
from torch._dynamo.utils import counters
from torch.nn import functional
from torch.utils import _pytree as pytree
from torch.utils.checkpoint import checkpoint

import docc.torch
from docc.python import DoccPerformanceWarning
from frontends.pytorch.tests.helpers import assert_close, check


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    torch._dynamo.reset()
    counters.clear()


def observe(function, make_inputs):
    """All that a caller can see of a call, and of a backward pass where there is one."""
    torch.manual_seed(1)
    inputs = make_inputs()
    results = pytree.tree_leaves(function(*inputs))
    gradients = torch.autograd.grad(results[0].sum(), inputs[0]) if results[0].requires_grad else ()
    strides = [[step for n, step in zip(x.shape, x.stride(), strict=True) if n > 1] for x in results]
    storages = [x.untyped_storage().data_ptr() for x in (*inputs, *results)]
    return [results, inputs, gradients, torch.rand(4)], strides, list(map(storages.index, storages))


def assert_as_eager(function, make_inputs, **given):
    values, *layout = observe(torch.compile(function, backend="docc", fullgraph=True, **given), make_inputs)
    want, *wanted_layout = observe(function, make_inputs)
    assert_close(values, want)
    assert layout == wanted_layout


def assert_same_error(function, *inputs, **given):
    with pytest.raises((RuntimeError, IndexError)) as eager:
        function(*inputs)
    with pytest.raises(eager.type, match=f"^{re.escape(str(eager.value))}") as compiled:
        torch.compile(function, backend="docc", fullgraph=True, **given)(*inputs)
    assert compiled.type is eager.type


def unused_draws(x):
    torch.rand(5)
    functional.dropout(x * 2, 0.5)
    return x * torch.rand(6)


class Noisy(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x * 2

    @staticmethod
    def backward(context, gradient):
        torch.rand(2)
        return gradient * torch.rand(6)


DRAWS = {
    "unused": unused_draws,
    "repeated": lambda x: x * torch.randn_like(x) * torch.randn_like(x),
    "in a checkpoint": lambda x: checkpoint(unused_draws, x, use_reentrant=False) * torch.rand(6),
    "in the backward pass": lambda x: Noisy.apply(x) * 2,
    "none for p = 1": lambda x: functional.dropout(x, 1.0),
    "into a transposed tensor": lambda x: functional.dropout((x * 2).view(2, 3).T, 0.5, inplace=True),
}


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize("training", [False, True])
def test_random_numbers_are_eager_modes(name, training):
    assert_as_eager(DRAWS[name], lambda: [torch.randn(6, requires_grad=training)])


def test_attention_without_dropout_is_not_kept_as_a_draw():
    def function(x):
        functional.scaled_dot_product_attention(x, x, x)
        return x * 2

    assert list(check(function, torch.randn(1, 2, 3, 4)).native) == ["mul [1, 2, 3, 4]"]


@pytest.mark.parametrize(
    "identity",
    [
        lambda x: functional.dropout(x, training=False),
        lambda x: functional.dropout(x, 0.0),
        lambda x: torch.dropout(x, 0.5, False),
        lambda x: functional.dropout1d(x, training=False),
        functional.alpha_dropout,
    ],
)
def test_dropout_that_drops_nothing_returns_its_input(identity):
    assert_as_eager(lambda x: identity(x).add_(2), lambda: [torch.randn(3, 4)])


def test_an_activation_in_place_after_dropout_in_eval_mode():
    model = nn.Sequential(nn.Dropout(), nn.ReLU(inplace=True)).eval()
    assert_as_eager(lambda x: model(y := x * 2) + y, lambda: [torch.randn(9, requires_grad=True)])
    with torch.inference_mode():
        assert_as_eager(model, lambda: [torch.randn(9)])


@pytest.mark.parametrize("dynamic", [False, True])
def test_results_have_eager_modes_strides(dynamic):
    def function(a, b):
        signed = a.T.copysign(b)
        return [
            signed,
            signed.reshape(-1),
            a.T // b,
            torch.xlogy(a.T, b),
            functional.binary_cross_entropy(a.T, b, reduction="none"),
            functional.one_hot(a.T.long(), 2),
            functional.interpolate(a.T[None], scale_factor=2.0),
            functional.batch_norm(a[..., None].expand(-1, -1, 2).clone().transpose(0, 1), a[:, 0], a[:, 1]),
            functional.channel_shuffle(a.T.repeat(1, 2).view(1, 5, 1, 28).permute(0, 3, 1, 2), 7),
            functional.channel_shuffle(a[None, :, :, None], 1),
            functional.rrelu(a.T),
            functional.rrelu(a.T - 0.5, training=True) * 2,
            a.T.clone().cumsum_(0),
            a.T.clone().masked_fill_(b > 0.5, 0),
        ]

    assert_as_eager(function, lambda: [torch.rand(14, 5), torch.rand(5, 14)], dynamic=dynamic)


OVERFLOWS = {
    "full_like": lambda x: torch.full_like(x, 300, dtype=torch.uint8),
    "masked_fill": lambda x: x.masked_fill(x > 0, -1e9),
    "masked_fill by a tensor": lambda x: x.masked_fill(x > 0, x.float().sum() + 1e9),
    "fill_": lambda x: x.fill_(1e9),
    "clamp": lambda x: x.clamp(max=1e9),
    "pad": lambda x: functional.pad(x, (1, 1), value=1e9),
    "scatter": lambda x: x.scatter(0, torch.tensor([0]), 1e9),
    "float32": lambda x: x.float().masked_fill_(x > 0, 1e39),
}


@pytest.mark.parametrize("name", OVERFLOWS)
def test_a_number_too_large_for_the_dtype(name):
    assert_same_error(OVERFLOWS[name], torch.randn(20).half())


def test_numbers_that_eager_mode_takes_stay_compiled():
    def function(x):
        return x + 1e9, x > 1e9, x.masked_fill(x > 0, -math.inf), torch.full_like(x, -1, dtype=torch.uint8)

    check(function, torch.randn(20).half())


def test_a_dynamic_number_is_checked_in_each_call():
    compiled = torch.compile(lambda x: torch.full_like(x, len(x)), backend="docc", dynamic=True)
    for size in (5, 255):
        assert compiled(torch.ones(size, dtype=torch.uint8))[0] == size
    assert counters["stats"]["unique_graphs"] == 1
    with pytest.raises(RuntimeError, match="without overflow"):
        compiled(torch.ones(256, dtype=torch.uint8))


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_binary_cross_entropy_checks_its_probabilities(reduction):
    def loss(p, target):
        return functional.binary_cross_entropy(p, target, target + 1, reduction=reduction)

    good = torch.tensor([0, 0.3, 1, 1])
    check(loss, good, good.flip(0))
    for bad in (1.5, -0.1, math.nan):
        assert_same_error(loss, torch.tensor([0, 0.3, bad, 1]), good)
    assert_same_error(loss, good, good * 2)


@pytest.mark.parametrize("shape", [(3,), (3, 1, 1)])
def test_a_target_that_is_no_class(shape):
    x = torch.randn(3, 4, *shape[1:], requires_grad=True)
    assert_as_eager(functional.cross_entropy, lambda: [x, torch.tensor([0, -100, 3]).view(shape)])
    for bad in (4, -1):
        target = torch.tensor([0, -100, bad]).view(shape)
        assert_same_error(functional.cross_entropy, x, target)
        with pytest.raises(IndexError, match=f"Target {bad} is out of bounds"):
            torch.ops.docc.checked_targets(target[2:], 4)  # As in a graph that is left to ATen.


@pytest.mark.parametrize(("rank", "dim"), [(1, 0), (3, 0), (3, 1), (3, 2)])
def test_an_index_out_of_bounds_raises_eager_modes_type_of_error(rank, dim):
    x, index = torch.ones([3] * rank), torch.tensor([0, 1, 3])
    for function in (lambda x, i: x.index_add(dim, i, x), lambda x, i: x.index_select(dim, i)):
        with pytest.raises((RuntimeError, IndexError)) as eager:
            function(x, index)
        with pytest.raises(eager.type, match="index 3 is out of bounds"):
            torch.compile(function, backend="docc")(x, index)


def test_linear_interpolation_keeps_infinities():
    def function(x):
        return [
            functional.interpolate(x[0], scale_factor=2.0, mode="linear"),
            functional.interpolate(x, scale_factor=1.7, mode="bilinear"),
            functional.interpolate(x, (5, 11), mode="bilinear", align_corners=True),
            functional.interpolate(x[None], (3, 8, 4), mode="trilinear"),
        ]

    x = torch.randn(1, 2, 5, 6)
    x[0, 0, 1:3, 2:4] = -math.inf
    check(function, x)


def test_a_scale_factor_that_changes_no_size():
    with pytest.warns(DoccPerformanceWarning, match="scale_factor"):
        assert_as_eager(nn.Upsample(scale_factor=1.1), lambda: [torch.randn(1, 2, 5, 6)])
    check(nn.Upsample(scale_factor=1.1), torch.randn(1, 2, 15, 16))
    check(nn.Upsample(scale_factor=1.1, mode="bilinear"), torch.randn(1, 2, 5, 6))


def test_negative_indices():
    def function(x, index):
        return x.index_fill(0, index[0], 7), functional.multilabel_margin_loss(x, index)

    assert_as_eager(function, lambda: [torch.randn(3, 3), torch.tensor([[1, -1, 0], [2, 1, -1], [-1, 0, 0]])])
    unpool = torch.compile(lambda x, index: functional.max_unpool1d(x, index, 2), backend="docc")
    x, index = torch.randn(2, 2), torch.tensor([[0, 3], [1, 2]])
    assert_close(unpool(x, index), functional.max_unpool1d(x, index, 2))
    for bad in (-1, 4):
        with pytest.raises(RuntimeError, match=f"index {bad} is out of bounds"):
            unpool(x, torch.tensor([[0, bad], [1, 2]]))


OVERLAPS = {
    "shifted": lambda x: x[1:].add_(x[:-1]),
    "transposed": lambda x: x.mul_(x.T),
    "assigned": lambda x: x.__setitem__(slice(1, None), x[:-1]),
    "out": lambda x: torch.add(x[1:], 1, out=x[:-1]),
    "expanded": lambda x: x[0].expand(4, 4).add_(1),
    "index_add_": lambda x: x.index_add_(0, torch.arange(4), x),
}


@pytest.mark.parametrize("name", OVERLAPS)
def test_a_write_that_overlaps_what_it_reads(name):
    assert_same_error(OVERLAPS[name], torch.randn(4, 4))


@pytest.mark.filterwarnings("error::docc.python.DoccPerformanceWarning")
def test_writes_that_eager_mode_allows_stay_compiled():
    def function(x):
        x.mul_(x)
        x[0] += x[1]
        x[:, 0] -= x[:, 1]
        x[:, :-1] = x[:, 1:]
        torch._foreach_mul_([x[0], x[1]], [x[0], x[1]])
        return x * 2

    assert_as_eager(function, lambda: [torch.randn(4, 4)])


UNDETECTED_OVERLAPS = {
    "shifted": lambda x: x[:, 1:].add_(x[:, :-1]),
    "broadcast": lambda x: x.sub_(x[:, :1]),
    "foreach": lambda x: torch._foreach_add_([x[0], x[1]], [x[1], x[0]]),
}


@pytest.mark.parametrize("name", UNDETECTED_OVERLAPS)
def test_an_overlap_that_eager_mode_does_not_refuse(name):
    with pytest.warns(DoccPerformanceWarning, match="also reaches"):
        assert_as_eager(lambda x: (UNDETECTED_OVERLAPS[name](x), x * 2)[1], lambda: [torch.randn(4, 4)])


def test_an_overlap_that_only_some_sizes_have():
    compiled = torch.compile(lambda x: x[:4].add_(x[-4:]), backend="docc", dynamic=True)
    assert compiled(torch.ones(9)).tolist() == [2] * 4
    with pytest.raises(RuntimeError, match="single memory location"):
        compiled(torch.ones(6))


GAPPED = {
    "columns": (lambda x: x[:, -4:].add_(x[:, :4]), (9, 12, 15), 6),
    "every other": (lambda x: x[:, 3:8:2].add_(x[:, -9:-4:2]), (9, 11), 10),
}


@pytest.mark.parametrize("name", GAPPED)
def test_an_overlap_of_tensors_with_gaps_that_only_some_sizes_have(name):
    function, apart, overlapping = GAPPED[name]
    compiled = torch.compile(function, backend="docc", dynamic=True)

    def compare(size):
        x = torch.randn(3, size)
        assert_close(compiled(x.clone()), function(x))

    with docc.torch.report() as report:
        for size in apart:
            compare(size)
    assert not any("graph" in name for name in report.aten)
    assert name != "columns" or counters["stats"]["unique_graphs"] == 1
    with pytest.warns(DoccPerformanceWarning, match="also reaches"):
        compare(overlapping)


@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
@pytest.mark.parametrize("function", [lambda a, b: a.add_(b) * 2, lambda a, b: a.add_(1) * b])
def test_inputs_with_gaps_that_overlap_only_at_later_sizes(function):
    compiled = torch.compile(function, backend="docc", dynamic=True)
    for size in (4, 2, 7):
        x = torch.randn(3, 20)
        got, want = (
            [f(y[:, 4 : 4 + size], y[:, :size]), y] for f, y in ((compiled, x.clone()), (function, x))
        )
        assert_close(got, want)


def test_inputs_that_overlap_only_in_a_later_call():
    compiled, x = torch.compile(lambda a, b: a.add_(1) * b, backend="docc"), torch.zeros(6)
    compiled(torch.zeros(3), torch.zeros(3))
    with docc.torch.report() as report:
        assert compiled(x[:3], x[3:]).tolist() == [0, 0, 0]
    assert not report.aten
    with pytest.warns(DoccPerformanceWarning, match="overlaps another"):
        assert compiled(x[:3], x[1:4]).tolist() == [4, 4, 0]


def test_inputs_of_two_storages_that_share_memory():
    def make_inputs():
        array = torch.arange(5.0).numpy()
        return [torch.from_numpy(array[1:]), torch.from_numpy(array[:-1])]

    with pytest.warns(DoccPerformanceWarning, match="overlaps another"):
        assert_as_eager(lambda a, b: a.add_(1) * b, make_inputs)


def test_as_strided_sees_the_memory_around_a_written_input():
    with pytest.warns(DoccPerformanceWarning, match="as_strided"):
        assert_as_eager(
            lambda x: torch.as_strided_copy(x.mul_(3), (3,), (1,)), lambda: [torch.arange(12.0)[2::2]]
        )
