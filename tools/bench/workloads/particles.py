"""Forces between particles: from all others, and from a list of neighbours."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, prange
from tools.bench.workloads.workload import Arguments, Array, Integers, Workload, by_size


def nbody(position: Array, mass: Array, softening: float) -> Array:
    """The gravitational acceleration of each body, by direct summation."""
    offset = position[None, :, :] - position[:, None, :]
    squared = np.sum(offset**2, axis=2) + softening**2
    pull = mass / (squared * np.sqrt(squared))
    acceleration: Array = np.sum(pull[:, :, None] * offset, axis=1)
    return acceleration


def nbody_numba(position: Array, mass: Array, softening: float) -> Array:
    n = position.shape[0]
    x, y, z = position[:, 0].copy(), position[:, 1].copy(), position[:, 2].copy()
    acceleration = np.empty_like(position)
    for i in prange(n):
        ax = ay = az = 0.0
        for j in range(n):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            squared = dx * dx + dy * dy + dz * dz + softening * softening
            pull = mass[j] / (squared * math.sqrt(squared))
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        acceleration[i, 0] = ax
        acceleration[i, 1] = ay
        acceleration[i, 2] = az
    return acceleration


def nbody_jax(position: Tensor, mass: Tensor, softening: float) -> Tensor:
    """One array for each coordinate keeps the long axis innermost."""
    dx, dy, dz = (x[None, :] - x[:, None] for x in position.T)
    squared = dx * dx + dy * dy + dz * dz + softening**2
    pull = mass / (squared * jnp.sqrt(squared))
    return jnp.stack([jnp.sum(pull * offset, axis=1) for offset in (dx, dy, dz)], axis=1)


def nbody_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.standard_normal((n, 3)), rng.uniform(0.5, 1.5, n) / n, 0.05


def nbody_cost(position: Array, mass: Array, softening: float) -> Cost:
    return Cost(18 * mass.size**2, 2 * position.nbytes + mass.nbytes)


def lennard_jones(position: Array, neighbours: Integers, cutoff: float) -> Array:
    """The force on each atom from those of its listed neighbours that are inside the cutoff."""
    force = np.zeros_like(position)
    for i in range(neighbours.shape[0]):
        for k in range(neighbours.shape[1]):
            j = neighbours[i, k]
            dx = position[i, 0] - position[j, 0]
            dy = position[i, 1] - position[j, 1]
            dz = position[i, 2] - position[j, 2]
            squared = dx * dx + dy * dy + dz * dz
            if squared < cutoff * cutoff:
                inverse = 1.0 / squared
                sixth = inverse * inverse * inverse
                strength = 48.0 * inverse * sixth * (sixth - 0.5)
                force[i, 0] += strength * dx
                force[i, 1] += strength * dy
                force[i, 2] += strength * dz
    return force


def lennard_jones_vectorized(position: Array, neighbours: Integers, cutoff: float) -> Array:
    offset = position[:, None, :] - np.take(position, neighbours, axis=0)
    squared = np.einsum("ikd,ikd->ik", offset, offset)
    inverse = (squared < cutoff * cutoff) / squared
    sixth = inverse * inverse * inverse
    force: Array = np.einsum("ik,ikd->id", 48.0 * inverse * sixth * (sixth - 0.5), offset)
    return force


def lennard_jones_numba(position: Array, neighbours: Integers, cutoff: float) -> Array:
    force = np.empty_like(position)
    for i in prange(neighbours.shape[0]):
        x, y, z = position[i, 0], position[i, 1], position[i, 2]
        fx = fy = fz = 0.0
        for k in range(neighbours.shape[1]):
            j = neighbours[i, k]
            dx, dy, dz = x - position[j, 0], y - position[j, 1], z - position[j, 2]
            squared = dx * dx + dy * dy + dz * dz
            inverse = (squared < cutoff * cutoff) / squared
            sixth = inverse * inverse * inverse
            strength = 48.0 * inverse * sixth * (sixth - 0.5)
            fx += strength * dx
            fy += strength * dy
            fz += strength * dz
        force[i, 0] = fx
        force[i, 1] = fy
        force[i, 2] = fz
    return force


def lennard_jones_jax(position: Tensor, neighbours: Tensor, cutoff: float) -> Tensor:
    dx, dy, dz = (x[:, None] - x[neighbours] for x in position.T)
    squared = dx * dx + dy * dy + dz * dz
    inverse = jnp.where(squared < cutoff * cutoff, 1.0 / squared, 0.0)
    sixth = inverse * inverse * inverse
    strength = 48.0 * inverse * sixth * (sixth - 0.5)
    return jnp.stack([jnp.sum(strength * offset, axis=1) for offset in (dx, dy, dz)], axis=1)


def lennard_jones_inputs(rng: np.random.Generator, side: int) -> Arguments:
    """A shaken cubic crystal. An atom lists the 26 sites around it; at a face, the list wraps around."""
    sites = np.indices((side, side, side)).reshape(3, -1).T
    atoms = np.arange(side**3, dtype=np.int32).reshape(side, side, side)
    shifts = [(x - 1, y - 1, z - 1) for x, y, z in np.ndindex(3, 3, 3) if (x, y, z) != (1, 1, 1)]
    neighbours = np.stack([np.roll(atoms, shift, (0, 1, 2)).ravel() for shift in shifts], axis=1)
    return np.ascontiguousarray(1.1 * sites + rng.uniform(-0.1, 0.1, sites.shape)), neighbours, 1.9


def lennard_jones_cost(position: Array, neighbours: Integers, cutoff: float) -> Cost:
    """About five in six of the listed pairs are inside the cutoff."""
    return Cost((9 + 13 * 5 // 6) * neighbours.size, 2 * position.nbytes + neighbours.nbytes)


WORKLOADS = (
    Workload(
        nbody,
        nbody_numba,
        nbody_jax,
        nbody_inputs,
        nbody_cost,
        by_size((21,), (100,), (1200,), (4000,)),
    ),
    Workload(
        lennard_jones,
        lennard_jones_numba,
        lennard_jones_jax,
        lennard_jones_inputs,
        lennard_jones_cost,
        by_size((3,), (7,), (40,), (90,)),
        vectorized=lennard_jones_vectorized,
    ),
)
