"""The `options` and the `mode` of `torch.compile`, checked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from docc import _options


class Settings(NamedTuple):
    compiler: _options.Options
    freeze: bool
    winograd: bool


def parse(options: Mapping[str, Any] | None, mode: str | None) -> Settings:
    if mode not in (None, "default"):
        raise ValueError(f"mode={mode!r} is Inductor's. docc takes `options` only.")
    given = {"target": "openmp", "freeze": False, "winograd": True, **(options or {})}
    own = {name: _options.flag(name, given.pop(name)) for name in ("freeze", "winograd")}
    compiler = _options.parse(given, stacklevel=2, handled=own)
    if not compiler.symbolic_shapes:
        raise ValueError("symbolic_shapes=False is not allowed here. Pass dynamic=False to torch.compile.")
    return Settings(compiler, **own)
