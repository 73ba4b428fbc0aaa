"""The `options` and the `mode` of `torch.compile`, checked."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from docc import _options
from docc.torch import _devices

OWN_OPTIONS = {"freeze": False, "winograd": True, "on_compile": None}


class Settings(NamedTuple):
    compiler: _options.Options
    freeze: bool
    winograd: bool
    device: Any
    """That of the tensors which docc computes."""
    deterministic: bool
    """`torch.use_deterministic_algorithms`. Dynamo compiles again when it changes."""
    on_compile: Callable[[dict[str, Any]], object] | None
    exporting: bool = False
    """Whether the graph is for `export`, whose library has constant weights and no random numbers."""


def parse(options: Mapping[str, Any] | None, mode: str | None, device: Any) -> Settings:
    """`device` is that of the graph's inputs."""
    if mode not in (None, "default"):
        raise ValueError(f"mode={mode!r} is Inductor's. docc takes `options` only.")
    target = "openmp" if device == _devices.CPU else _devices.gpu_target()
    given = {"target": target, **OWN_OPTIONS, **(options or {})}
    if (on_compile := given.pop("on_compile")) is not None and not callable(on_compile):
        raise ValueError(f"on_compile={on_compile!r} is not allowed. Use a function that takes a dict.")
    own = {name: _options.flag(name, given.pop(name)) for name in OWN_OPTIONS if name in given}
    compiler = _options.parse(given, stacklevel=2, handled=OWN_OPTIONS)
    if not compiler.symbolic_shapes:
        raise ValueError("symbolic_shapes=False is not allowed here. Pass dynamic=False to torch.compile.")
    if (
        compiler.on_gpu
        and device != _devices.CPU
        and (compiler.target != target or not compiler.device_residency)
    ):
        raise ValueError(
            f"Tensors on {device} need target={target!r}, and device_residency=False is not allowed."
        )
    return Settings(
        compiler,
        device=device if compiler.on_gpu else _devices.CPU,
        deterministic=torch.are_deterministic_algorithms_enabled(),
        on_compile=on_compile,
        **own,
    )
