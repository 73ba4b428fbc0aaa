"""Element-wise math: bound by memory, by elementary functions, and with branches."""

import math

import numpy as np

from tools.bench.workloads.workload import Arguments, Array, Workload, prange


def waxpby(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    """The scaled sum of two vectors."""
    for i in range(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def waxpby_vectorized(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    w[:] = alpha * x + beta * y


def waxpby_numba(alpha: float, x: Array, beta: float, y: Array, w: Array) -> None:
    for i in prange(x.shape[0]):
        w[i] = alpha * x[i] + beta * y[i]


def waxpby_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return 2.0, rng.random(n), 3.0, rng.random(n), np.zeros(n)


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


def damped_chirp_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return np.sort(rng.uniform(0.0, 10.0, n)), 0.3, 25.0


def huber_loss(predicted: Array, observed: Array, delta: float) -> Array:
    """A loss that is quadratic for small errors and linear for large ones."""
    error = np.abs(predicted - observed)
    return np.where(error <= delta, 0.5 * error**2, delta * (error - 0.5 * delta))


def huber_loss_numba(predicted: Array, observed: Array, delta: float) -> Array:
    loss = np.empty_like(predicted)
    for i in prange(predicted.shape[0]):
        error = abs(predicted[i] - observed[i])
        loss[i] = 0.5 * error**2 if error <= delta else delta * (error - 0.5 * delta)
    return loss


def huber_loss_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.standard_normal(n), rng.standard_normal(n), 1.0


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


def kepler_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.uniform(0.0, 2.0 * math.pi, n), rng.uniform(0.0, 0.7, n), 1e-10


WORKLOADS = (
    Workload(
        waxpby,
        waxpby_numba,
        waxpby_inputs,
        {"tiny": (203,), "small": (200_000,), "medium": (5_000_000,), "large": (20_000_000,)},
        waxpby_vectorized,
    ),
    Workload(
        damped_chirp,
        damped_chirp_numba,
        damped_chirp_inputs,
        {"tiny": (203,), "small": (50_000,), "medium": (2_000_000,), "large": (16_000_000,)},
    ),
    Workload(
        huber_loss,
        huber_loss_numba,
        huber_loss_inputs,
        {"tiny": (203,), "small": (200_000,), "medium": (4_000_000,), "large": (20_000_000,)},
    ),
    Workload(
        kepler,
        kepler_numba,
        kepler_inputs,
        {"tiny": (203,), "small": (20_000,), "medium": (500_000,), "large": (5_000_000,)},
        kepler_vectorized,
    ),
)
