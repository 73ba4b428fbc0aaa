"""Convolutions, products, attention and normalization, against eager mode."""

import math

import pytest
import torch
from torch import nn
from torch.nn import functional

from docc._target import cpu
from frontends.pytorch.tests.helpers import assert_close, check, run


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


CONVOLUTIONS = {
    "stem": (lambda: nn.Conv2d(3, 70, 7, 2, 3), (2, 3, 33, 29)),
    "pointwise": (lambda: nn.Conv2d(20, 130, 1), (2, 20, 9, 7)),
    "dilated groups": (lambda: nn.Conv2d(36, 24, (3, 2), (1, 2), (2, 1), 2, groups=2), (1, 36, 11, 12)),
    "depthwise": (lambda: nn.Conv2d(10, 20, 3, 2, 1, groups=10), (2, 10, 13, 13)),
    "winograd": (lambda: nn.Conv2d(33, 70, 3, 1, 1), (3, 33, 14, 15)),
    "winograd, many filters": (lambda: nn.Conv2d(250, 270, 3, 1, 1), (5, 250, 22, 19)),
    "one axis": (lambda: nn.Conv1d(17, 8, 5, 3, 2), (2, 17, 40)),
    "three axes": (lambda: nn.Conv3d(4, 6, 3, 1, 1), (1, 4, 5, 6, 7)),
    "transposed": (lambda: nn.ConvTranspose2d(18, 5, 4, 2, 1, 1), (2, 18, 6, 7)),
    "transposed groups": (lambda: nn.ConvTranspose2d(8, 6, 3, 2, 1, groups=2), (2, 8, 5, 4)),
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolution_and_its_gradients(name):
    make, shape = CONVOLUTIONS[name]
    model, x = nn.Sequential(make(), nn.Tanh()), torch.randn(shape, requires_grad=True)
    check(model, x, freeze=True)
    got, want = run(model, x)[0], model(x)
    assert got.stride() == want.stride()
    slope, inputs = torch.randn_like(want), [x, *model.parameters()]
    assert_close(torch.autograd.grad(got, inputs, slope), torch.autograd.grad(want, inputs, slope))


def test_winograd_keeps_an_infinity_in_its_window_and_can_be_turned_off():
    model, x = nn.Conv2d(32, 32, 3, padding=1), torch.randn(3, 32, 16, 16)
    x[0, 5, 6, 9], x[1, 0, 0, 0] = math.inf, math.nan
    assert any("transformed_filters" in name for name in check(model, x).native)
    assert not any("transformed_filters" in name for name in check(model, x, winograd=False).native)


@pytest.mark.parametrize("channels", [32, 256])
def test_winograd_keeps_the_error_of_a_large_input_in_its_window(channels):
    model, x = nn.Conv2d(channels, 260, 3, padding=1, bias=False), torch.randn(4, channels, 9, 10)
    x[0, 5, 4, 3], x[1, 0, 8, 9], x[2, 1, 0, 0] = 1e20, -1e4, 40
    x[3, :, 2:7, 1:6] = 0
    with torch.no_grad():
        got, want = run(model, x)[0], model(x)
    largest_in_window = functional.max_pool2d(x.abs().amax(1, keepdim=True), 3, 1, 1)
    assert ((got - want).abs() <= 1e-5 * largest_in_window).all()


def test_winograd_with_many_filters_serves_any_batch():
    model = nn.Conv2d(256, 260, 3, padding=1)
    compiled = torch.compile(model, backend="docc", dynamic=True)
    with torch.no_grad():
        for batch, side in [(3, 9), (11, 14), (2, 2)]:
            x = torch.randn(batch, 256, side, side + 1)
            x[1, 7, 1, 1] = math.inf
            assert_close(compiled(x), model(x))


def test_batch_norm_activation_and_residual_are_an_epilogue():
    conv, norm = nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8).eval()
    nn.init.normal_(norm.running_mean)
    report = check(lambda x: (norm(conv(x)) + x).relu(), torch.randn(2, 8, 5, 5))
    assert "convolution mul add relu [2, 8, 5, 5]" in report.native


def test_bias_activation_and_residual_of_a_linear_layer_are_an_epilogue():
    layer = nn.Linear(70, 70)
    report = check(lambda x: functional.gelu(layer(x)) + x, torch.randn(3, 11, 70))
    assert list(report.native) == ["addmm gelu add [3, 11, 70]"]


def test_a_transposed_product_is_no_epilogue():
    def function(a, b):
        product = a @ b
        return product + product.T, product.view(2, -1) * 2, product - product[0]

    check(function, torch.randn(8, 5), torch.randn(5, 8))


@pytest.mark.parametrize("case", ["causal", "mask", "grouped"])
def test_attention_and_its_gradients(case):
    mask = torch.rand(2, 1, 75, 90) > 0.5
    mask[0, 0, 3] = False
    options = {"causal": {"is_causal": True}, "mask": {"attn_mask": mask}, "grouped": {"enable_gqa": True}}[
        case
    ]
    heads = 2 if case == "grouped" else 4
    inputs = [torch.randn(2, h, n, 12, requires_grad=True) for h, n in ((4, 75), (heads, 90), (heads, 90))]

    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, **options)

    got, report = run(attend, *inputs)
    assert not report.aten
    want, slope = attend(*inputs), torch.randn(2, 4, 75, 12)
    assert_close(
        [got, *torch.autograd.grad(got, inputs, slope)], [want, *torch.autograd.grad(want, inputs, slope)]
    )


def test_halves_times_one_row():
    for dtype in (torch.float16, torch.bfloat16):
        layer, x = nn.Linear(70, 131).to(dtype), torch.randn(1, 70).to(dtype)
        check(lambda x, layer=layer: layer(x) @ layer.weight, x, tolerance=1e-2, freeze=True)


def test_norms_of_values_far_from_zero():
    layers = [nn.LayerNorm(50), nn.RMSNorm(50), nn.GroupNorm(2, 6), nn.Softmax(1), nn.LogSoftmax(-1)]
    check(lambda x: [layer(x) for layer in layers], torch.randn(3, 6, 50) + 100)


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize(
    ("dtype", "in_pairs"), [(torch.bfloat16, False), (torch.bfloat16, True), (torch.float16, False)]
)
def test_autocast(monkeypatch, tmp_path, freeze, dtype, in_pairs):
    monkeypatch.setattr(cpu, "multiplies_bfloat16", lambda: in_pairs)
    monkeypatch.setenv("DOCC_TMP", str(tmp_path))
    layers = [nn.Conv2d(4, 32, 3), nn.ReLU(), nn.Conv2d(32, 33, 3), nn.Flatten(2), nn.Linear(144, 71)]
    model, by_rows = nn.Sequential(*layers, nn.GELU(), nn.LayerNorm(71)), nn.Parameter(torch.randn(71, 67))
    with torch.autocast("cpu", dtype):
        check(lambda x: model(x) @ by_rows, torch.randn(2, 4, 16, 16), tolerance=2e-2, freeze=freeze)


@pytest.mark.parametrize("target", ["none", "sequential"])
def test_other_targets(target):
    check(
        nn.Sequential(nn.Conv2d(3, 9, 3), nn.Flatten(), nn.Linear(81, 5)),
        torch.randn(2, 3, 5, 5),
        target=target,
    )
