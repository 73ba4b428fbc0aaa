"""Pooling in two and three dimensions, and its gradients."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from docc._staging.ops.layers import pooling
from docc._staging.ops.layers.pooling import Bins
from docc._staging.ops.layers.windows import Window
from docc._staging.trace.array import Shape, Tensor
from docc.torch._aten.registry import Result, aten, is_real, is_static, lowers

_Ints = Sequence[int] | int


def windows_of(
    rank: int, size: _Ints, stride: _Ints = (), padding: _Ints = 0, dilation: _Ints = 1
) -> list[Window]:
    """One number stands for all axes, and no stride for the size."""
    columns = [
        [each] if isinstance(each, int) else list(each) for each in (size, stride or size, padding, dilation)
    ]
    return list(map(Window, *(each * rank if len(each) == 1 else each for each in columns)))


def _accepts(x: Any, *rest: Any, **options: Any) -> bool:
    return is_real(x) and is_static(*rest)


def _max_pool(rank: int, results: Sequence[Result], source: Tensor, *geometry: Any) -> list[Tensor]:
    find = functools.partial(pooling.maximum, source.materialize(), windows_of(rank, *geometry[:4]))
    return [results[0].lazy(lambda at: find(at)[0]), results[1].lazy(lambda at: find(at)[1])]


def _max_pool_backward(rank: int, result: Result, gradient: Tensor, x: Tensor, *rest: Any) -> Tensor:
    operands = gradient.materialize(), rest[-1].materialize(), windows_of(rank, *rest[:4])
    return result.lazy(functools.partial(pooling.maximum_gradient, *operands, result.shape))


def _sliding_bins(
    rank: int,
    inputs: Shape,
    outputs: Shape,
    size: _Ints,
    stride: _Ints = (),
    padding: _Ints = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> tuple[list[Bins], int | None]:
    axes = zip(windows_of(rank, size, stride, padding), inputs[-rank:], outputs[-rank:], strict=True)
    return [Bins.sliding(*axis, counts_padding=count_include_pad) for axis in axes], divisor_override


def _adaptive_bins(rank: int, inputs: Shape, outputs: Shape, *_: Any) -> tuple[list[Bins], None]:
    return list(map(Bins.adaptive, inputs[-rank:], outputs[-rank:])), None


def _mean(bins: Any, result: Result, x: Tensor, *geometry: Any) -> Tensor:
    return result.lazy(
        functools.partial(pooling.mean, x.materialize(), *bins(x.shape, result.shape, *geometry))
    )


def _mean_backward(bins: Any, result: Result, gradient: Tensor, x: Tensor, *geometry: Any) -> Tensor:
    found = bins(result.shape, gradient.shape, *geometry)
    return result.lazy(functools.partial(pooling.mean_gradient, gradient.materialize(), *found))


def _register(name: str, first: Any, forward: Callable[..., Any], backward: Callable[..., Any]) -> None:
    for operation, lower in ((name, forward), (name + "_backward", backward)):
        lowers(getattr(aten, operation).default, accepts=_accepts)(functools.partial(lower, first))


for _rank in (2, 3):
    _register(f"max_pool{_rank}d_with_indices", _rank, _max_pool, _max_pool_backward)
    _register(f"avg_pool{_rank}d", functools.partial(_sliding_bins, _rank), _mean, _mean_backward)
    _register(f"_adaptive_avg_pool{_rank}d", functools.partial(_adaptive_bins, _rank), _mean, _mean_backward)
