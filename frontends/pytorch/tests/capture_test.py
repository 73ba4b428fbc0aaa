import json

import numpy as np
import pytest
import torch

from docc._tools.capture.replay import replay
from docc.torch._backend import backend
from docc_testing.fixtures import emulated  # noqa: F401


@pytest.mark.parametrize("target", ["openmp", "cuda"])
def test_outputs_and_temporaries_that_are_not_yet_written_are_saved_as_zeros(monkeypatch, tmp_path, target):
    monkeypatch.setenv("DOCC_CAPTURE_DIR", str(tmp_path))
    model = torch.nn.Sequential(torch.nn.Linear(40, 30), torch.nn.ReLU(), torch.nn.Linear(30, 20))
    with torch.no_grad():
        options = {"capture_args": True, "target": target}
        torch.compile(model, backend=backend, options=options)(torch.ones(50, 40))
    written = []
    for folder in tmp_path.iterdir():
        assert {x.agrees for x in replay(folder)} == {True}
        first = json.loads((folder / "index.json").read_text())["regions"][0]
        pairs = zip(first["fields"], first["inputs"], strict=True)
        written += [np.load(folder / saved["file"]) for field, saved in pairs if field["is_written"]]
    assert written and not any(x.any() for x in written)
