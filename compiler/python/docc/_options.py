"""The options of `native`, checked."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from docc import _core, _threads

_threads.register()  # Every frontend imports this module before it runs anything.

GPU_TARGETS = ("cuda", "rocm")

_CHOICES = {
    "target": ("none", "sequential", "openmp", *GPU_TARGETS),
    "category": ("edge", "desktop", "server"),
    "instrumentation_mode": ("", "ols", "ols_tuned"),
}

# Each `contraction_precision` as a method of kernels/common/digits.h, and its bits, slices or moduli.
_METHODS = _core.product_methods
NATIVE = (_METHODS["native"], 0)
_PRECISIONS = {
    "native": NATIVE,
    **{f"int{bits}": (_METHODS["quantized"], bits) for bits in range(2, 9)},
    "ozaki": (_METHODS["either"], 0),
    "ozaki1": (_METHODS["sliced"], 0),
    "ozaki2": (_METHODS["modular"], 0),
    **{f"ozaki1:{count}": (_METHODS["sliced"], count) for count in range(1, _core.max_slices + 1)},
    **{f"ozaki2:{count}": (_METHODS["modular"], count) for count in range(2, _core.max_moduli + 1)},
}


class Options(NamedTuple):
    target: str = "none"
    category: str = "server"
    symbolic_shapes: bool = True
    fp_contract: bool = True
    approximate_math: bool = False
    einsum: bool = False
    normalize: bool = True
    debug_dump: bool = False
    fallback: bool = False
    pass_options: tuple[tuple[str, int], ...] = ()
    device_residency: bool = False
    contraction_precision: tuple[int, int] | None = None
    instrumentation_mode: str = ""
    capture_args: bool = False
    debug_build: bool = False
    remote_tuning: bool = False
    build_thread_count: int = 0

    @property
    def has_probes(self) -> bool:
        return bool(self.instrumentation_mode) or self.capture_args

    @property
    def precision(self) -> tuple[int, int]:
        return self.contraction_precision or NATIVE

    @property
    def on_integers(self) -> bool:
        return self.precision != NATIVE

    @property
    def on_gpu(self) -> bool:
        return self.target in GPU_TARGETS

    def for_compiler(self, cpu_level: str, caches: tuple[int, int, int] = (0, 0, 0)) -> _core.Options:
        """`caches` has the bytes of each level, or 0 for the category's."""
        options = _core.Options(self.target, self.category, cpu_level, caches)
        options.approximate_math = self.approximate_math
        options.fp_contract, options.normalize, options.einsum = self.fp_contract, self.normalize, self.einsum
        options.precision = self.precision
        for key, value in self.pass_options:
            options.set(key, value)
        return options


def registered_options() -> list[dict[str, Any]]:
    """One dict for each pass option, with its `key`, `type`, `default` and `doc`."""
    return [
        {
            "key": key,
            "type": "bool" if is_flag else "int",
            "default": bool(default) if is_flag else default,
            "doc": doc,
        }
        for key, is_flag, default, doc in _core.registered_options()
    ]


def flag(name: str, value: Any) -> bool:
    if type(value).__name__ not in ("bool", "int") or value not in (0, 1):
        raise ValueError(f"{name}={value!r} is not allowed. Use True or False.")
    return bool(value)


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value < 2**62:
        raise ValueError(f"{name}={value!r} is not allowed. Use an integer, 0 or greater.")
    return int(value)


def _precision(value: Any) -> tuple[int, int]:
    if not isinstance(value, str) or value not in _PRECISIONS:
        raise ValueError(
            f"contraction_precision={value!r} is not allowed. Use 'native', 'int2' to 'int8', 'ozaki', "
            f"'ozaki1', 'ozaki1:1' to 'ozaki1:{_core.max_slices}', 'ozaki2', or 'ozaki2:2' to "
            f"'ozaki2:{_core.max_moduli}'."
        )
    return _PRECISIONS[value]


def _warn_unknown(name: str, known: list[str], stacklevel: int) -> None:
    import difflib

    nearest = difflib.get_close_matches(str(name), known, n=1, cutoff=0)[0]
    warnings.warn(
        f"The unknown option {name!r} is ignored. Did you mean {nearest!r}?", stacklevel=stacklevel + 1
    )


def _from_environment() -> dict[str, Any]:
    """The defaults that `DOCC_DEBUG` sets."""
    found: dict[str, Any] = {}
    for word in filter(None, map(str.strip, re.split("[;:]", os.environ.get("DOCC_DEBUG", "")))):
        if word in ("dump", "build"):
            found[f"debug_{word}"] = True
        elif count := re.fullmatch("build_threads=([0-9]+)", word):
            found["build_thread_count"] = int(count[1])
        else:
            raise ValueError(f"{word!r} in DOCC_DEBUG is not allowed. Use dump, build or build_threads=N.")
    return found


def parse(given: Mapping[str, Any], stacklevel: int, handled: Iterable[str] = ()) -> Options:
    """Raises ValueError for a bad value.

    `handled` names the caller's own options, for suggestions.
    """
    given, registered = dict(given), {each["key"]: each["type"] for each in registered_options()}
    nested = {} if (nested := given.pop("pass_options", None)) is None else nested
    if not isinstance(nested, Mapping):
        raise ValueError(
            f"pass_options={nested!r} is not allowed. Use a dict with keys among {', '.join(registered)}."
        )
    for key in nested.keys() - registered.keys():
        _warn_unknown(key, list(registered), stacklevel + 1)
    fields = _from_environment()
    passes: dict[str, int] = {}
    for name, value in ({key: nested[key] for key in nested if key in registered} | given).items():
        if name == "instrumentation_mode" and value is None:
            continue
        if name in _CHOICES:
            if value not in _CHOICES[name]:
                raise ValueError(
                    f"{name}={value!r} is not allowed. Use one of {', '.join(map(repr, _CHOICES[name]))}."
                )
            fields[name] = value
        elif name == "contraction_precision":
            fields[name] = _precision(value)
        elif name == "build_thread_count":
            fields[name] = _count(name, value)
        elif name in registered:
            passes[name] = flag(name, value) if registered[name] == "bool" else _count(name, value)
        elif name in Options._fields:
            if value is not None or name not in ("einsum", "normalize", "device_residency"):
                fields[name] = flag(name, value)
        else:
            _warn_unknown(name, [*Options._fields, *registered, *handled], stacklevel + 1)
    fields.setdefault("einsum", fields.get("target", "none") != "none")
    options = Options(**fields, pass_options=tuple(sorted(passes.items())))
    if options.device_residency and not options.on_gpu:
        raise ValueError(
            "device_residency=True is not allowed here. It needs target='cuda' or target='rocm'."
        )
    return options._replace(device_residency=fields.get("device_residency", options.on_gpu))
