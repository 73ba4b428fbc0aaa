"""Runs a workload's form for JAX. Moving arrays to and from JAX is left out of the measured call."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from tools.bench.calling import Runnable
from tools.bench.workloads.peers import jax, jnp
from tools.bench.workloads.workload import Arguments, Workload


@dataclass(frozen=True)
class JaxRunnable(Runnable):
    writes: tuple[int, ...]

    def stage(self, inputs: Arguments) -> Arguments:
        arguments = tuple(jnp.array(value) if isinstance(value, np.ndarray) else value for value in inputs)
        jax.block_until_ready(arguments)
        return arguments

    def collect(self, result: Any, arguments: Arguments, inputs: Arguments) -> tuple[Any, Arguments]:
        result = jax.tree.map(lambda value: np.asarray(value)[()], result)
        if not self.writes:
            return result, inputs
        written = dict(zip(self.writes, result, strict=True))
        return None, tuple(written.get(position, value) for position, value in enumerate(inputs))


def prepare_jax(workload: Workload) -> Runnable:
    assert workload.for_jax
    jax.config.update("jax_enable_x64", True)
    # Every call is waited for, so handing it to another thread would only add latency.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    parameters = inspect.signature(workload.for_jax).parameters.values()
    static = [position for position, parameter in enumerate(parameters) if parameter.annotation is int]
    # Donated arguments let XLA work in place, like the others. An unused one must be kept to be donated.
    jitted = jax.jit(
        workload.for_jax, static_argnums=static, donate_argnums=workload.writes, keep_unused=True
    )
    wait = jax.block_until_ready
    return JaxRunnable(lambda *arguments: wait(jitted(*arguments)), workload.writes)
