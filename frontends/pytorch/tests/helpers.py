"""Runs functions through the backend."""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree

import docc.torch


def run(
    function: Callable[..., Any], *args: Any, traced: bool = False, **options: Any
) -> tuple[Any, docc.torch.Report]:
    """With `traced`, Dynamo sees only the function's ATen operations, and none of its Python."""
    torch._dynamo.reset()
    if traced:
        function = make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*args)
    with docc.torch.report() as report:
        return torch.compile(function, backend="docc", fullgraph=True, options=options)(*args), report


def assert_close(got: Any, want: Any, tolerance: float = 1e-4) -> None:
    """Within `tolerance` of each tensor's scale."""
    for a, b in zip(pytree.tree_leaves(got), pytree.tree_leaves(want), strict=True):
        scale = (
            float(b.detach().double().nan_to_num(0, 0, 0).abs().max())
            if b.numel() and b.is_floating_point()
            else 0
        )
        torch.testing.assert_close(a, b, rtol=0, atol=tolerance * scale, equal_nan=True)


def check(
    function: Callable[..., Any], *args: Any, tolerance: float = 1e-4, **options: Any
) -> docc.torch.Report:
    """Asserts that it gives what eager mode gives, with nothing left to ATen."""
    with torch.no_grad():
        got, report = run(function, *args, **options)
        assert_close(got, function(*args), tolerance)
    assert report.native
    assert not report.aten
    return report
