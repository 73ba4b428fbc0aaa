"""The names that the forms for Numba and JAX use. None of them imports its package before it is used."""

import importlib
from typing import Any

# The Numba contenders rebind these two, to `numba.prange` and the number of threads that it uses. Elsewhere
# the forms for Numba are plain Python.
prange = range
THREADS = 2

Tensor = Any
"""A JAX array, or a tuple of them."""


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        # Tools such as pytest probe every global of a module for special attributes.
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return getattr(importlib.import_module(self._name), attribute)


jax = _LazyModule("jax")
jnp = _LazyModule("jax.numpy")
lax = _LazyModule("jax.lax")
