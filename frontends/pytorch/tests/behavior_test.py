"""What a compiled function does around its arithmetic: shapes, aliasing, weights, errors and options."""

import copy
import gc
import weakref

import numpy as np
import pytest
import torch
from torch import nn
from torch._dynamo.exc import BackendCompilerFailed
from torch._dynamo.utils import counters

import docc.torch
from docc._jit.compile import build
from docc.python import CompileError, DoccPerformanceWarning
from frontends.pytorch.tests.helpers import assert_close, check, run


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    torch._dynamo.reset()
    counters.clear()


def small_model():
    return nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(72, 5)
    ).eval()


def test_new_batches_and_lengths_do_not_compile_again():
    layer, conv = nn.TransformerEncoderLayer(16, 2, 24, dropout=0, batch_first=True), nn.Conv1d(16, 6, 3, 2)

    def model(x):
        return conv(layer(x).mT).mean(-1) / x.shape[1] ** 0.5

    compiled = torch.compile(model, backend="docc", dynamic=True, fullgraph=True)
    with torch.no_grad(), docc.torch.report() as report:
        for batch, length in [(3, 9), (2, 301), (7, 5)]:
            x = torch.randn(batch, length, 16)
            assert_close(compiled(x), model(x))
    assert counters["stats"]["unique_graphs"] == 1
    assert not report.aten


def test_a_view_may_need_sizes_that_are_computed_after_its_source():
    conv = nn.Conv2d(3, 4, 2)
    compiled = torch.compile(lambda x: conv(x).flatten(2).mT, backend="docc")
    for side in (8, 10):
        x = torch.randn(2, 3, side, side)
        assert_close(compiled(x), conv(x).flatten(2).mT)


def test_identical_layers_compile_once(monkeypatch):
    names, library = [], build.library
    monkeypatch.setattr(build, "library", lambda job: names.append(job.name) or library(job))
    check(
        nn.Sequential(*(layer for _ in range(6) for layer in (nn.Linear(9, 9), nn.Tanh()))), torch.randn(4, 9)
    )
    assert names == ["addmm"]


def test_mutated_inputs_and_returned_views():
    def function(x, y):
        x[1:, ::2] += y.T[1:, ::2]
        z = x * 2
        return x[0], z, z.T, z.clone(), x * 2

    x, y = torch.randn(6, 8)[1:, 1:], torch.randn(7, 5)
    mine = copy.deepcopy(x)
    got = run(function, mine, y)[0]
    assert_close([mine, got], [x, function(x, y)])
    assert got[0].data_ptr() == mine.data_ptr()
    assert got[1].data_ptr() == got[2].data_ptr()
    assert len({each.data_ptr() for each in (got[1], got[3], got[4])}) == 3


def test_strided_expanded_and_overlapping_inputs():
    base = torch.randn(12, 20)
    check(
        lambda a, b, c: (a @ b).relu() + c.sum(-1),
        base[::2, 3:8],
        base[0, :4].expand(5, 4),
        base[:6, :9].unfold(1, 3, 2),
    )


def test_large_results_keep_their_own_memory():
    compiled = torch.compile(lambda x: x.T + 1, backend="docc")
    results = [compiled(torch.full((1024, 1025), float(k))) for k in range(3)]
    assert [each.unique().tolist() for each in results] == [[1], [2], [3]]
    assert results[0].stride() == (1, 1025)


def test_promotion():
    def function(i, b, x, d):
        return (
            i / 2,
            i + 1.5,
            b + b,
            b * i,
            x * d,
            i * d,
            x.half() + 1,
            i // -3,
            i > 0.5,
            i.sum(),
            b.sum(),
            i.to(torch.uint8) * 200,
        )

    check(
        function,
        torch.arange(-5, 5, dtype=torch.int32),
        torch.rand(10) > 0.5,
        torch.randn(10),
        torch.tensor(0.1, dtype=torch.float64),
    )


def test_an_operation_without_a_lowering_runs_in_aten_and_is_reported():
    def function(x):
        return torch.fft.fft((x * 2).T.sort().values + 1).abs().sum(0)

    x = torch.randn(6, 8)
    got, report = run(function, x)
    assert_close(got, function(x))
    assert {"aten.sort.default", "aten._fft_r2c.default"} <= set(report.aten)
    assert len(report.native) == 3
    assert "%" in next(line for line in str(report).splitlines() if "aten.sort" in line)


def test_sizes_that_depend_on_data():
    def function(x):
        return (x[x > 0] * 2).sum() + x.exp().sum()

    x = torch.randn(40)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert_close(run(function, x)[0], function(x))


def test_a_seed_gives_eager_modes_random_numbers():
    def function(x):
        return nn.functional.dropout(x + 1, 0.5) * torch.rand_like(x) + torch.randn(40)

    x = torch.ones(40)
    torch.manual_seed(1)
    got = run(function, x)[0]
    torch.manual_seed(1)
    assert_close(got, function(x))


def test_errors_at_run_time():
    with pytest.raises(IndexError, match="index 7 is out of bounds"):
        run(nn.Embedding(5, 3), torch.tensor([1, 7]))
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        run(lambda a: 5 // a, torch.tensor([1, 0]))
    for name, error in (("index_add", RuntimeError), ("index_copy", IndexError)):
        with pytest.raises(error, match="index -1 is out of bounds"):
            run(getattr(torch, name), torch.ones(3, 2), 0, torch.tensor([-1]), torch.ones(1, 2))
    with pytest.raises(RuntimeError, match="negative integer powers"):
        run(lambda a: a**-1, torch.tensor([2]))


@torch.no_grad()
def test_by_default_any_change_of_the_weights_is_followed():
    model, x = small_model(), torch.randn(2, 3, 5, 5)
    compiled = torch.compile(model, backend="docc")
    compiled(x)
    model[0].weight.data.add_(1)
    model[4].weight.detach().numpy()[:] *= 2
    assert_close(compiled(x), model(x))


@torch.no_grad()
def test_frozen_weights_are_packed_once_for_each_instance_and_version():
    first, second, x = small_model(), small_model(), torch.randn(2, 3, 5, 5)

    def packs(model):
        with docc.torch.report() as report:
            assert_close(torch.compile(model, backend="docc", options={"freeze": True})(x), model(x))
        return any("packed" in name for name in report.native)

    assert [packs(each) for each in (first, second, first, second)] == [True, True, False, False]
    first.load_state_dict(small_model().state_dict())
    assert packs(first)
    first[4].weight.mul_(2)
    assert packs(first)
    first[0].weight.data = torch.randn(8, 3, 3, 3)
    assert packs(first)
    first[1].running_var.add_(3)
    assert not packs(first)
    assert counters["stats"]["unique_graphs"] == 1
    weight = weakref.ref(second[4].weight.untyped_storage())
    del second
    gc.collect()
    assert weight() is None


def _fused_step(weight):
    weight.grad = torch.zeros_like(weight)
    weight.grad[3, 5] = 1
    torch.optim.Adam([weight], lr=1, fused=True).step()


@torch.no_grad()
@pytest.mark.filterwarnings("error::docc.python.DoccPerformanceWarning")
def test_frozen_weights_follow_edits_of_one_element_that_count_no_version():
    layer, x = nn.Linear(40, 30), torch.randn(8, 40)
    compiled, address = (
        torch.compile(layer, backend="docc", options={"freeze": True}),
        layer.weight.data_ptr(),
    )
    compiled(x)
    for edit in (
        lambda weight: weight.data[3, 5].add_(2),
        lambda weight: weight.detach().numpy().put(7, 9),
        _fused_step,
    ):
        edit(layer.weight)
        assert_close(compiled(x), layer(x))
        with docc.torch.report() as report:
            compiled(x)
        assert not any("packed" in name for name in report.native)
    assert layer.weight.data_ptr() == address


@torch.no_grad()
@pytest.mark.parametrize(("share", "needs_gradient"), [(np.from_dlpack, False), (torch.Tensor.numpy, True)])
@pytest.mark.parametrize("compiles_first", [False, True])
def test_a_weight_is_not_frozen_while_an_array_shares_its_memory(share, needs_gradient, compiles_first):
    layer, x = nn.Linear(40, 30).requires_grad_(needs_gradient), torch.randn(8, 40)
    compiled = torch.compile(layer, backend="docc", options={"freeze": True})
    if compiles_first:
        compiled(x)
    array = share(layer.weight.detach() if needs_gradient else layer.weight)
    with pytest.warns(DoccPerformanceWarning, match="could change unnoticed"):
        compiled(x)
        array[3, 5] = 9
        assert_close(compiled(x), layer(x))


@torch.no_grad()
def test_a_weight_in_a_mapped_file_is_frozen_only_for_export(tmp_path):
    layer, x = nn.Linear(40, 30), torch.randn(8, 40)
    torch.save(layer.state_dict(), tmp_path / "weights")
    layer.load_state_dict(torch.load(tmp_path / "weights", mmap=True), assign=True)
    compiled = torch.compile(layer, backend="docc", options={"freeze": True})
    with pytest.warns(DoccPerformanceWarning, match="could change unnoticed"):
        compiled(x)
    layer.weight.data[3, 5] = 9
    assert_close(compiled(x), layer(x))
    with docc.torch.report() as report:
        docc.torch.export(layer, tmp_path, x)
    assert any("packed" in name for name in report.native)


def test_a_large_models_last_weights_stay_unpacked():
    model = nn.Sequential(nn.Linear(2048, 2048), nn.Linear(2048, 1024))
    report = check(model, torch.randn(8, 2048), freeze=True)
    assert [name for name in report.native if "packed" in name] == ["packed_matrix [32, 2048, 64]"]


@torch.no_grad()
def test_freezing_follows_buffers_attributes_and_swapped_parameters():
    model, x = small_model(), torch.randn(2, 3, 5, 5)
    model.shift = torch.zeros(5)
    compiled = torch.compile(lambda x: model(x) * (model.shift + 1), backend="docc", options={"freeze": True})
    compiled(x)
    model.train()(x * 5 + 3)
    model.eval().shift.numpy()[:] = 1
    assert_close(compiled(x), model(x) * 2)
    torch.utils.swap_tensors(model[4].weight, small_model()[4].weight)
    assert_close(compiled(x), model(x) * 2)


@torch.no_grad()
def test_a_result_that_depends_only_on_frozen_weights_is_the_callers_own():
    layer = nn.Linear(3, 3)
    compiled = torch.compile(lambda x: (layer.weight * 2, layer(x)), backend="docc", options={"freeze": True})
    compiled(torch.ones(2, 3))[0].zero_()
    assert_close(compiled(torch.ones(2, 3))[0], layer.weight * 2)


def test_options():
    x = torch.ones(3)
    with pytest.warns(UserWarning, match="Did you mean 'freeze'"):
        run(lambda a: a + 1, x, freze=True)
    with pytest.warns(DoccPerformanceWarning, match="need gradients"):
        run(nn.Linear(3, 3), x, freeze=True)
    for options in ({"target": "tpu"}, {"freeze": "yes"}, {"symbolic_shapes": False}):
        with pytest.raises(BackendCompilerFailed, match="is not allowed"):
            run(lambda a: a + 1, x, **options)


def test_fallback(monkeypatch):
    def refuse(*_):
        raise CompileError("no")

    monkeypatch.setattr(build, "library", refuse)
    with pytest.warns(DoccPerformanceWarning, match="runs in ATen"):
        assert run(lambda a: a + 1, torch.ones(3), fallback=True)[0].tolist() == [2, 2, 2]
