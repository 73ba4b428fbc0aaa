"""explain, export, instrumentation and capture on models."""

import inspect
import os
import re

import numpy as np
import pytest
import torch
from torch import nn

import docc.torch
from docc._tools.capture.replay import replay
from docc.python import CompileError, profile
from docc_testing.c_programs import needed_libraries, run_c
from examples.resnet18 import ResNet18


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(40, 30)

    def forward(self, x, ordered=False):
        y = self.linear(x)
        y = torch.relu(y)
        if ordered:
            y = torch.linalg.inv(y @ y.T + torch.eye(len(y)))
        return y * 2


def line_of(text):
    lines, first = inspect.getsourcelines(Net)
    return first + next(k for k, line in enumerate(lines) if text in line)


def test_explain_annotates_the_models_lines():
    report = docc.torch.explain(Net(), torch.ones(50, 40), ordered=True)
    notes = {line: " ".join(x.text for x in report._notes if x.place.line == line) for line in range(99)}
    assert "GEMM" in notes[line_of("self.linear(x)")]
    assert f"fused with tools_test.py:{line_of('self.linear(x)')}" in notes[line_of("relu")]
    assert any(
        place == f"tools_test.py:{line_of('inv')}" and "left to ATen" in text
        for place, text in report._causes()
    )
    assert "y = torch.relu(y)" in str(report) and "docc_entry" in report._repr_html_()


def test_explain_does_not_use_up_recompilations():
    def double(x):
        return 2 * x

    for rank in range(10):
        assert "mul" in str(docc.torch.explain(double, torch.ones([1] * rank + [3])))


def test_instrumentation_and_capture(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCC_CAPTURE_DIR", str(tmp_path))
    options = {"instrumentation_mode": "ols", "capture_args": True}
    with torch.no_grad():
        torch.compile(Net(), backend="docc", options=options)(torch.ones(50, 40))
    [region] = [x for x in profile(reset=True).regions if x.operations >= 2 * 50 * 40 * 30]
    assert "addmm" in region.function and region.first_line == line_of("self.linear(x)")
    assert {x.text for folder in tmp_path.iterdir() for x in replay(folder)} == {"the same bits"}


def test_a_c_program_runs_resnet_18(tmp_path):
    torch.manual_seed(0)
    model = ResNet18(width=8, classes=10)
    model(torch.randn(4, 3, 64, 64))
    made = docc.torch.export(model.eval(), tmp_path, torch.zeros(2, 3, 64, 64))
    assert not re.search("python|torch|c10", " ".join(needed_libraries(made.library)))
    image = torch.randn(2, 3, 64, 64)
    body = """static float x[2 * 3 * 64 * 64], y[20];
        if (fread(x, sizeof x, 1, stdin) != 1 || resnet18(x, y)) return 1;
        if (resnet18(x, x) != RESNET18_BAD_ARGUMENT) return 2;
        fwrite(y, sizeof y, 1, stdout);"""
    output = np.frombuffer(run_c(made, body, given=image.numpy().tobytes()), "f")
    np.testing.assert_allclose(output, model(image).detach().ravel(), atol=1e-5)


def test_several_tensors_views_and_failures(tmp_path):
    table = torch.arange(12.0).reshape(4, 3)

    def look_up(ids, scale):
        rows = table[ids].softmax(1)
        return {"rows": rows.T, "first": scale[1:], "sum": (rows * scale).sum()}

    made = docc.torch.export(look_up, tmp_path, torch.tensor([0, 0]), scale=torch.ones(3))
    output = run_c(
        made,
        """int64_t ids[] = {3, 1}; float scale[] = {1, 2, 3}, out[9];
        if (look_up(ids, scale, out, out + 6, out + 8)) return 1;
        for (int k = 0; k < 9; ++k) printf("%g ", out[k]);
        ids[0] = 4;
        printf("%d", look_up(ids, scale, out, out + 6, out + 8));""",
    )
    want = [x.ravel() for x in look_up(torch.tensor([3, 1]), torch.tensor([1.0, 2, 3])).values()]
    np.testing.assert_allclose(np.array(output.split(), float), [*torch.cat(want), 1], rtol=1e-5)


def test_what_needs_pytorch_is_refused(tmp_path):
    with pytest.raises(CompileError, match="needs PyTorch") as raised:
        docc.torch.export(Net(), tmp_path, torch.ones(5, 40), ordered=True)
    assert raised.value.lineno == line_of("inv")
    with pytest.raises(ValueError, match=r"eval\(\)"):
        docc.torch.export(nn.BatchNorm1d(3), tmp_path, torch.ones(5, 3))
    with pytest.raises(CompileError, match="changes an input"):
        docc.torch.export(lambda x: x.add_(1) * 2, tmp_path, torch.ones(5), c_name="f")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("mark", [torch._dynamo.mark_dynamic, torch._dynamo.decorators.mark_unbacked])
def test_a_size_that_is_marked_dynamic_is_refused(mark, tmp_path):
    mark(x := torch.ones(5, 40), 0)
    with pytest.raises(ValueError, match="dynamic sizes"):
        docc.torch.export(Net(), tmp_path, x)
    assert not os.listdir(tmp_path)


def test_an_unused_random_number_does_not_prevent_an_export(tmp_path):
    made = docc.torch.export(lambda x: (torch.rand(()), x * 2)[1], tmp_path, torch.ones(1), c_name="twice")
    assert float(run_c(made, 'float x = 3, y; twice(&x, &y); printf("%g", y);')) == 6


class Stateful(nn.Module):
    def __init__(self, way):
        super().__init__()
        self.register_buffer("buffer", torch.zeros(2))
        self.way, self.plain, self.count = way, torch.zeros(2), 0

    def forward(self, x):
        if self.way == "rebinds":
            self.buffer = self.buffer + x
        elif self.way == "in place":
            self.plain.add_(x)
        else:
            self.count += 1
        return (self.buffer + self.plain + x) * (self.count + 1)


@pytest.mark.parametrize("way", ["rebinds", "in place", "counts"])
def test_a_model_with_state_is_refused_and_left_as_it_was(way, tmp_path):
    model = Stateful(way).eval()
    with pytest.raises(CompileError, match="changes"):
        docc.torch.export(model, tmp_path, torch.ones(2))
    docc.torch.explain(model, torch.ones(2))
    assert not (model.buffer.any() or model.plain.any() or model.count)


def test_state_outside_of_a_module_is_refused(tmp_path):
    kept = [torch.zeros(2)]

    def accumulate(x):
        kept[0] = kept[0] + x
        return kept[0] * 2

    with pytest.raises(CompileError, match="differs from call to call"):
        docc.torch.export(accumulate, tmp_path, torch.ones(2))


def test_a_stock_transformer_layer_is_exported(tmp_path):
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    made, x = docc.torch.export(layer, tmp_path, torch.zeros(1, 3, 8), c_name="layer"), torch.randn(1, 3, 8)
    body = "float x[24], y[24]; if (fread(x, 96, 1, stdin) && !layer(x, y)) fwrite(y, 96, 1, stdout);"
    output = np.frombuffer(run_c(made, body, given=x.numpy().tobytes()), "f")
    np.testing.assert_allclose(output, layer(x).detach().ravel(), atol=1e-5)
    assert torch.backends.mha.get_fastpath_enabled()


def test_on_compile_hears_of_each_graph():
    import docc.pytorch

    seen = []
    options = {"on_compile": seen.append, "category": "edge", "build_thread_count": 1}
    x = torch.ones(5, requires_grad=True)
    torch.compile(lambda x: (x * x).sum(), backend="docc", options=options)(x).backward()
    assert x.grad.tolist() == [2] * 5 and docc.pytorch.explain is docc.torch.explain
    assert len({each.pop("name") for each in seen}) == 2
    assert (
        seen
        == [{"target": "openmp", "category": "edge", "device_resident": False, "device_backend": None}] * 2
    )
    with pytest.raises(ValueError, match="on_compile=3"):
        docc.torch.explain(Net(), torch.ones(5, 40), options={"on_compile": 3})
