"""The GPU targets, on the emulator."""

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import docc.gpu
from docc.gpu._trial import checks
from docc.torch import _devices
from docc_testing.fixtures import emulated, kernel_sources  # noqa: F401
from frontends.pytorch.tests.helpers import assert_close, check, run


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    torch._dynamo.reset()


@pytest.mark.parametrize("target", ["cuda", "rocm"])
@pytest.mark.parametrize("kind", ["CNN", "transformer"])
def test_training(kind, target):
    with docc.torch.report() as report:
        checks.model(kind, target)
    assert report.native
    assert not report.aten


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_bfloat16_products_go_to_the_vendors_library(target):
    with docc.gpu.count() as counters:
        checks.bfloat16(target)
    assert counters.library_products == 3


def test_a_segment_copies_only_its_inputs_and_outputs():
    model, x = (
        nn.Sequential(nn.Linear(40, 50), nn.GELU(), nn.Linear(50, 30), nn.Softmax(-1)),
        torch.randn(20, 40),
    )
    with docc.gpu.count() as counters:
        check(model, x, target="cuda", freeze=True)
    assert (counters.copies_to_device, counters.copies_to_host, counters.library_products) == (5, 1, 2)


@pytest.mark.parametrize("layer", [nn.Conv2d, nn.ConvTranspose2d])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_convolutions_copies_are_coalesced(layer, layout):
    x = torch.randn(2, 32, 16, 16).to(memory_format=layout)
    with docc.gpu.count() as counters:
        check(layer(32, 32, 3, padding=1), x, target="cuda")
    assert counters.bytes_accessed / (32 * counters.transactions) > 0.6


def test_filters_that_outweigh_the_patches_are_read_where_they_lie():
    layer = nn.Conv2d(64, 64, 3, padding=1)
    with docc.gpu.count() as counters:
        check(layer, torch.randn(1, 64, 2, 2), target="cuda")
    assert counters.bytes_accessed < layer.weight.nbytes


def test_padding_has_a_thread_for_each_element(monkeypatch):
    sources = kernel_sources(monkeypatch)
    check(nn.Conv2d(3, 16, 7, 2, padding=3), torch.randn(16, 3, 12, 12), target="cuda")
    assert sources
    assert not any("= lane;" in source for source in sources)


def test_gpt2_in_bfloat16_with_a_bad_token():
    config = transformers.GPT2Config(
        vocab_size=50, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    with torch.autocast("cpu", torch.bfloat16):
        check(
            lambda x: model(x, use_cache=False).logits,
            torch.randint(50, (2, 9)),
            tolerance=3e-2,
            target="rocm",
        )
    with pytest.raises(IndexError, match="index 50 is out of bounds"):
        run(model.transformer.wte, torch.arange(51), target="rocm")


@pytest.mark.parametrize("target", ["cuda", "rocm"])
def test_deterministic_algorithms_give_the_same_bits_in_any_order_of_threads(target, monkeypatch, request):
    def function(x, index):
        sums = [
            torch.zeros(5).index_add(0, index, x),
            torch.zeros(5).scatter_add(0, index, x * 2),
            torch.zeros(5).index_put((index,), x, accumulate=True),
        ]
        return torch.cat(sums) * 2

    def results():
        for seed in "123":
            monkeypatch.setenv("DOCC_GPU_EMULATE_SEED", seed)
            got = compiled(*inputs)
            assert_close(got, function(*inputs))
            yield tuple(got.tolist())

    compiled = torch.compile(function, backend="docc", options={"target": target})
    inputs = torch.randn(2000), torch.randint(5, (2000,))
    assert len(set(results())) > 1
    request.addfinalizer(lambda: torch.use_deterministic_algorithms(False))
    torch.use_deterministic_algorithms(True)
    with docc.torch.report() as report:
        assert len(set(results())) == 1
    assert report.native


def test_tensors_on_the_device_are_used_in_place(monkeypatch):
    """This PyTorch has no GPU, so tensors that it takes for the CPU's get the emulator's addresses."""
    arrays = {}

    def there(x):
        array = docc.gpu.to_device(x, device=1)
        arrays[array._view.ctypes.data] = array
        return torch.from_numpy(array._view)

    compiled = torch.compile(lambda a, b: (a @ b).softmax(-1), backend="docc", options={"target": "cuda"})
    a, b = torch.randn(30, 20), torch.randn(20, 40)
    compiled(a, b)
    given = there(a.numpy()), there(b.numpy())
    result = there(np.zeros((30, 40), np.float32))
    monkeypatch.setattr(_devices.GpuRunner, "_stream", lambda _: (1, 0))
    monkeypatch.setattr(torch, "empty_strided", lambda *_, **__: result)
    with docc.gpu.count() as counters:
        address = compiled(*given).data_ptr()
    assert counters.copies_to_device == counters.copies_to_host == counters.synchronizations == 0
    assert_close(torch.from_numpy(arrays[address].get()), (a @ b).softmax(-1))
