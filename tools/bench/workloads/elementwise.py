"""Element-wise math: bound by memory, by elementary functions, and with an inner iteration."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


def waxpby(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    """The scaled sum of two vectors."""
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def waxpby_vectorized(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    w[:] = alpha * x + beta * y


def waxpby_numba(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    for i in prange(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def waxpby_jax(alpha: float, x: Tensor, beta: float, y: Tensor, w: Tensor) -> Tensor:
    return (alpha * x + beta * y,)


def waxpby_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return 2.0, rng.random(n), 3.0, rng.random(n), np.zeros(n)


def waxpby_cost(alpha: float, x: Array, beta: float, y: Array, w: Array) -> Cost:
    return Cost(3 * x.size, 3 * x.nbytes)


def damped_chirp(t: Array, decay: float, frequency: float) -> Array:
    """A fading logarithmic sweep through a saturating amplifier."""
    phase = frequency * np.log(1.0 + t)
    signal: Array = np.tanh(np.exp(-decay * t) * (np.sin(phase) + 0.5 * np.cos(3.0 * phase)))
    return signal


def damped_chirp_numba(t: Array, decay: float, frequency: float) -> Array:
    signal = np.empty_like(t)
    for i in prange(t.shape[0]):
        phase = frequency * math.log(1.0 + t[i])
        signal[i] = math.tanh(math.exp(-decay * t[i]) * (math.sin(phase) + 0.5 * math.cos(3.0 * phase)))
    return signal


def damped_chirp_jax(t: Tensor, decay: float, frequency: float) -> Tensor:
    phase = frequency * jnp.log(1.0 + t)
    return jnp.tanh(jnp.exp(-decay * t) * (jnp.sin(phase) + 0.5 * jnp.cos(3.0 * phase)))


def damped_chirp_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return np.sort(rng.uniform(0.0, 10.0, n)), 0.3, 25.0


def damped_chirp_cost(t: Array, decay: float, frequency: float) -> Cost:
    return Cost(12 * t.size, 2 * t.nbytes)


def kepler(mean_anomaly: Array, eccentricity: Array, tolerance: float) -> Array:
    """Solve Kepler's equation for each orbit with Newton's method."""
    anomaly = np.empty_like(mean_anomaly)
    for i in range(mean_anomaly.shape[0]):
        e = eccentricity[i]
        angle = mean_anomaly[i]
        step = 1.0
        while abs(step) > tolerance:
            step = (angle - e * math.sin(angle) - mean_anomaly[i]) / (1.0 - e * math.cos(angle))
            angle -= step
        anomaly[i] = angle
    return anomaly


def kepler_vectorized(mean_anomaly: Array, eccentricity: Array, tolerance: float) -> Array:
    angle = mean_anomaly.copy()
    while True:
        step = (angle - eccentricity * np.sin(angle) - mean_anomaly) / (1.0 - eccentricity * np.cos(angle))
        angle -= step
        if np.max(np.abs(step)) <= tolerance:
            return angle


def kepler_numba(mean_anomaly: Array, eccentricity: Array, tolerance: float) -> Array:
    anomaly = np.empty_like(mean_anomaly)
    for i in prange(mean_anomaly.shape[0]):
        e = eccentricity[i]
        angle = mean_anomaly[i]
        step = 1.0
        while abs(step) > tolerance:
            step = (angle - e * math.sin(angle) - mean_anomaly[i]) / (1.0 - e * math.cos(angle))
            angle -= step
        anomaly[i] = angle
    return anomaly


def kepler_jax(mean_anomaly: Tensor, eccentricity: Tensor, tolerance: float) -> Tensor:
    def improve(state: Tensor) -> Tensor:
        angle, _ = state
        step = (angle - eccentricity * jnp.sin(angle) - mean_anomaly) / (1.0 - eccentricity * jnp.cos(angle))
        return angle - step, jnp.max(jnp.abs(step))

    return lax.while_loop(lambda state: state[1] > tolerance, improve, (mean_anomaly, 1.0))[0]


def kepler_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.uniform(0.0, 2.0 * math.pi, n), rng.uniform(0.0, 0.7, n), 1e-10


def kepler_cost(mean_anomaly: Array, eccentricity: Array, tolerance: float) -> Cost:
    """An orbit takes about four steps."""
    return Cost(4 * 10 * mean_anomaly.size, 3 * mean_anomaly.nbytes)


WORKLOADS = (
    Workload(
        waxpby,
        waxpby_numba,
        waxpby_jax,
        waxpby_inputs,
        waxpby_cost,
        by_size((203,), (20_000,), (5_000_000,), (20_000_000,)),
        vectorized=waxpby_vectorized,
        writes=(4,),
    ),
    Workload(
        damped_chirp,
        damped_chirp_numba,
        damped_chirp_jax,
        damped_chirp_inputs,
        damped_chirp_cost,
        by_size((203,), (3000,), (2_000_000,), (10_000_000,)),
    ),
    Workload(
        kepler,
        kepler_numba,
        kepler_jax,
        kepler_inputs,
        kepler_cost,
        by_size((203,), (500,), (500_000,), (3_000_000,)),
        vectorized=kepler_vectorized,
    ),
)
