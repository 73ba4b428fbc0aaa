"""Each check takes a `Library` and a mode, and raises if it fails."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc import kernels
from docc._jit.devices.arrays import Array
from docc.gpu._trial.libraries import Library, load
from docc.kernels._modes import MODES
from docc.kernels._trial import reference

_UNTOUCHED = 0x7B7B


def tensors(device: str) -> Library:
    torch = load("torch")

    def upload(x: Array) -> Any:
        tensor = torch.from_numpy(x.copy())
        return (tensor.view(torch.bfloat16) if x.dtype == np.uint16 else tensor).to(device)

    def download(x: Any) -> Any:
        return x.cpu().view(torch.uint16 if x.element_size() == 2 else torch.uint8).numpy()

    return Library(upload, download, lambda: None)


class Operand(NamedTuple):
    values: Any
    scales: Any
    exact: Array


def operand(library: Library, mode: str, *shape: int) -> Operand:
    """Each run of 16 values has a size of its own, so that a wrong scale shows."""
    rng = np.random.default_rng(shape)
    sizes = np.repeat(2.0 ** rng.integers(-3, 4, (*shape[:-1], shape[-1] // 16 + 1)), 16, -1)
    x = reference.truncated_to_bf16(rng.standard_normal(shape) * sizes[..., : shape[-1]])
    if mode == "bf16":
        return Operand(library.upload(x), None, reference.from_bf16(x))
    values, scales = kernels.group_wise_quant(library.upload(x), mode)
    return Operand(
        values, scales, reference.dequantized(library.download(values), library.download(scales), mode)
    )


def assert_products(got: Array, a: Array, b: Array, experts: Array, bias: Any, alpha: Any) -> None:
    """Row i of `a` meets `b[experts[i]]`. Half a unit of bf16 and the error of a float32 sum are allowed."""
    got, a = got.reshape(len(experts), b.shape[1]), a.reshape(len(experts), b.shape[2])
    np.testing.assert_array_equal(got[(experts < 0) | (experts >= len(b))], _UNTOUCHED)
    for expert, weight in enumerate(b):
        own, factor = experts == expert, np.broadcast_to(alpha, len(b))[expert]
        want = factor * a[own] @ weight.T + np.broadcast_to(bias, b.shape[:2])[expert]
        limit = 2.0**-8 * abs(want) + 2.0**-19 * abs(factor) * abs(a[own]) @ abs(weight).T
        np.testing.assert_array_less(abs(reference.from_bf16(got[own]) - want), limit + 1e-30)


def _gemm(
    operator: Callable[..., Any],
    library: Library,
    mode: str,
    shapes: tuple[tuple[int, ...], tuple[int, ...]],
    experts: Any,
    *rows: Any,
) -> None:
    """Runs it plainly, with one bias and alpha, and with one of each for each expert."""
    a, b = (operand(library, mode, *shape) for shape in shapes)
    *stack, n, _ = shapes[1]
    shape, rng = (*shapes[0][:-1], n), np.random.default_rng(n)
    given = [library.upload(np.array(each, np.int32)) for each in rows]
    for bias_shape, alpha in ((None, 1.0), ((n,), -0.375), ((*stack, n), rng.random(stack or 1, np.float32))):
        bias = reference.truncated_to_bf16(30 * rng.standard_normal(bias_shape) if bias_shape else [0])
        options = {"bias": library.upload(bias), "alpha": library.there((alpha,))[0]} if bias_shape else {}
        output = library.upload(np.full(shape, _UNTOUCHED, np.uint16))
        operator(a.values, b.values, a.scales, b.scales, *given, output, **options, mode=mode)
        weights = b.exact if stack else b.exact[None]
        got = library.download(output)
        assert_products(got, a.exact, weights, np.array(experts, int), reference.from_bf16(bias), alpha)


def dense(library: Library, mode: str, large: bool) -> None:
    sizes = [(1, 8, 32), (5, 72, 160), (131, 136, 96), (0, 8, 32), (3, 0, 32), (3, 8, 0)]
    sizes += [(9, 16, 40)] * (mode == "bf16") + [(3, 264, 8256), (2051, 1032, 800)] * large
    for m, n, k in sizes:
        _gemm(kernels.dense_gemm, library, mode, ((m, k), (n, k)), [0] * m)


def batched(library: Library, mode: str, large: bool) -> None:
    for count, m, n, k in [(3, 7, 24, 96), (1, 70, 8, 32), (0, 4, 8, 32), *[(9, 387, 520, 416)] * large]:
        _gemm(kernels.batch_gemm, library, mode, ((count, m, k), (count, n, k)), np.arange(count).repeat(m))


def contiguous(library: Library, mode: str, large: bool) -> None:
    cases: list[Any] = [
        np.repeat([1, 2, 4], [3, 131, 20]),
        np.repeat([0, -1, 3, -1], [10, 6, 5, 2]),
        [4, 0, 0, 5, 2**31 - 1, 4, 4, -(2**31), 1, 0],
        [-1, -1],
        [],
    ]
    for ids in cases:
        _gemm(kernels.group_contiguous_gemm, library, mode, ((len(ids), 96), (5, 24, 96)), ids, ids)
    if large:
        ids = np.sort(np.random.default_rng(0).geometric(0.2, 2500))
        _gemm(kernels.group_contiguous_gemm, library, mode, ((len(ids), 544), (40, 264, 544)), ids, ids)


def masked(library: Library, mode: str, large: bool) -> None:
    cases = [(70, [3, 0, 70, 65], 24), (128, [1, 0], 8), (5, [-1, 6, 2**31 - 1, -(2**31)], 8), (0, [0, 3], 8)]
    for most, counts, n in cases + [(512, [500, 0, 257, 1, 512], 392)] * large:
        count = len(counts)
        experts = np.where(np.arange(most) < np.c_[counts], np.c_[:count], -1).ravel()
        for shape in ((count * most, 160), (count, most, 160)):
            _gemm(kernels.group_masked_gemm, library, mode, (shape, (count, n, 160)), experts, counts)


def _assert_layout(values: Array, scales: Array, shape: tuple[int, ...], mode: str) -> Array:
    """Gives the plain scales."""
    np.testing.assert_equal(reference.unpacked(values, mode).shape, shape)
    np.testing.assert_equal(scales.shape, MODES[mode].scale_shape(*shape))
    plain, rows, columns = reference.unswizzled(scales), shape[-2], shape[-1] // MODES[mode].block
    np.testing.assert_array_equal(plain[..., rows:, :], 0)
    np.testing.assert_array_equal(plain[..., columns:], 0)
    return plain[..., :rows, :columns]


def quantizing(library: Library, mode: str, large: bool) -> None:
    for shape in [(1, 32), (130, 288), (2, 3, 96), (0, 32), (3, 0), *[(1000, 2080)] * large]:
        rng = np.random.default_rng(shape)
        x = (rng.standard_normal(shape) * 2.0 ** rng.integers(-16, 12, (*shape[:-1], 1))).astype(np.float32)
        x[..., 1:2, :] = 0
        half, short = x.astype(np.float16), reference.truncated_to_bf16(x)
        for given, exact, factor in (
            (x, x, None),
            (half, half, 3.0),
            (short, reference.from_bf16(short), np.array([0.7], np.float32)),
        ):
            results = kernels.group_wise_quant(
                library.upload(given), mode, global_scale=library.there((factor,))[0]
            )
            values, scales = library.here(results)
            want = reference.quantized(
                exact.astype(np.float32) * np.float32(1 if factor is None else factor), mode
            )
            np.testing.assert_array_equal(_assert_layout(values, scales, shape, mode), want[1])
            np.testing.assert_array_equal(reference.unpacked(values, mode), want[0])


def swiglu(library: Library, mode: str, large: bool) -> None:
    """The activation is in float32, so a rare value may round the other way."""
    for shape in [(37, 160), (2, 5, 32), *[(700, 1056)] * large]:
        x = reference.truncated_to_bf16(
            3 * np.random.default_rng(shape).standard_normal((*shape[:-1], 2 * shape[-1]))
        )
        gate, up = np.split(reference.from_bf16(x), 2, -1)
        values, scales = library.here(kernels.fused_swiglu_quant(library.upload(x), mode))
        want = reference.quantized((gate / (1 + np.exp(-gate)) * up).astype(np.float32), mode)
        np.testing.assert_array_less((_assert_layout(values, scales, shape, mode) != want[1]).mean(), 1e-3)
        np.testing.assert_array_less((reference.unpacked(values, mode) != want[0]).mean(), 1e-3)


CHECKS = [
    (check, mode)
    for check in (dense, batched, contiguous, masked, quantizing, swiglu)
    for mode in MODES
    if mode != "bf16" or check not in (quantizing, swiglu)
]
