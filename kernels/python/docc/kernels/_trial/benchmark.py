"""Times the GEMMs on a card beside the vendor's library, which PyTorch calls in bf16."""

import functools
import statistics
from collections.abc import Callable
from typing import Any

from docc import kernels
from docc._jit.devices import emulator
from docc.gpu._trial import benchmark, libraries
from docc.kernels._modes import MODES

SHAPES = {
    "16 x 7168 x 4096": (1, 16, 7168, 4096),
    "4096 x 4096 x 4096": (1, 4096, 4096, 4096),
    "32 experts of 256 x 4096 x 2048": (32, 256, 4096, 2048),
}
TITLES = ["torch.bmm", *MODES]
# Of the root mean square, against the product of what has not been quantized.
_TOLERANCES = {16: 0.01, 8: 0.06, 4: 0.25}


def _call(mode: str, x: Any, weight: Any, output: Any) -> Callable[[], Any]:
    torch, (experts, m, _) = libraries.load("torch"), x.shape
    (a, sfa), (b, sfb) = (
        (each, None) if mode == "bf16" else kernels.group_wise_quant(each, mode)
        for each in (x.flatten(0, 1), weight.squeeze(0))
    )
    if experts == 1:
        return functools.partial(kernels.dense_gemm, a, b, sfa, sfb, output[0], mode=mode)
    ids = torch.arange(experts, dtype=torch.int32, device=x.device).repeat_interleave(m)
    return functools.partial(
        kernels.group_contiguous_gemm, a, b, sfa, sfb, ids, output.flatten(0, 1), mode=mode
    )


def measure(name: str, target: str) -> dict[str, str]:
    """Each cell of a row. With the emulator, small tensors are on the CPU, and no time is given."""
    torch, (experts, m, n, k) = libraries.load("torch"), SHAPES[name]
    if emulator.is_chosen():
        device, library, m, n, k = "cpu", libraries.numpy(target), 16, 32, 64
    else:
        device, library = "cuda", libraries.torch(target)
    x, weight, output = (
        torch.randn(experts, *shape, dtype=torch.bfloat16, device=device)
        for shape in ((m, k), (n, k), (m, n))
    )
    calls: dict[str, Callable[[], Any]] = {}
    calls[TITLES[0]] = functools.partial(torch.bmm, x, weight.mT, out=output)
    want = calls[TITLES[0]]().float()
    for mode in MODES:
        calls[mode] = _call(mode, x, weight, output.zero_())
        calls[mode]()
        if not (error := float((output - want).norm() / want.norm())) < _TOLERANCES[MODES[mode].bits]:
            raise AssertionError(f"{mode} is off by {error:.2g}")
    turns = [
        {title: benchmark.seconds(call, library, (), 20) for title, call in calls.items()} for _ in range(5)
    ]
    rates = {
        title: 2 * experts * m * n * k / statistics.median(turn[title] for turn in turns) for title in calls
    }
    return {title: "right" if emulator.is_chosen() else f"{rate / 1e12:.1f}" for title, rate in rates.items()}
