"""Work under a condition: selections, filters, and loops that end early."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import THREADS, Tensor, jax, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Integers, Workload, by_size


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


def huber_loss_jax(predicted: Tensor, observed: Tensor, delta: float) -> Tensor:
    error = jnp.abs(predicted - observed)
    return jnp.where(error <= delta, 0.5 * error**2, delta * (error - 0.5 * delta))


def huber_loss_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.standard_normal(n), rng.standard_normal(n), 1.0


def huber_loss_cost(predicted: Array, observed: Array, delta: float) -> Cost:
    return Cost(4 * predicted.size, 3 * predicted.nbytes)


def window_total(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    """The number and the weighted energy of the events inside an energy window."""
    count = 0
    total = 0.0
    for i in range(energy.shape[0]):
        if energy[i] >= low and energy[i] < high:
            count += 1
            total += weight[i] * energy[i]
    return count, total


def window_total_vectorized(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    inside = (energy >= low) & (energy < high)
    return int(np.count_nonzero(inside)), np.sum(weight * energy * inside)


def window_total_numba(energy: Array, weight: Array, low: float, high: float) -> tuple[int, float]:
    count = 0
    total = 0.0
    for i in prange(energy.shape[0]):
        if energy[i] >= low and energy[i] < high:
            count += 1
            total += weight[i] * energy[i]
    return count, total


def window_total_jax(energy: Tensor, weight: Tensor, low: float, high: float) -> Tensor:
    inside = (energy >= low) & (energy < high)
    return jnp.count_nonzero(inside), jnp.sum(jnp.where(inside, weight * energy, 0.0))


def window_total_inputs(rng: np.random.Generator, n: int) -> Arguments:
    return rng.exponential(1.0, n), rng.random(n), 0.5, 2.0


def window_total_cost(energy: Array, weight: Array, low: float, high: float) -> Cost:
    """About half of the events are inside."""
    return Cost(3 * energy.size, 2 * energy.nbytes)


def binned_mean(depth: Array, reading: Array, deepest: float, bins: int) -> Array:
    """The mean reading in each layer of depth, without the missing readings and those out of range."""
    valid = (depth >= 0.0) & (depth < deepest) & ~np.isnan(reading)
    layer = (depth[valid] / deepest * bins).astype(np.int64)
    totals = np.bincount(layer, weights=reading[valid], minlength=bins)
    mean: Array = totals / np.maximum(np.bincount(layer, minlength=bins), 1)
    return mean


def binned_mean_numba(depth: Array, reading: Array, deepest: float, bins: int) -> Array:
    """Each thread has bins of its own."""
    n = len(depth)
    totals = np.zeros((THREADS, bins))
    counts = np.zeros((THREADS, bins), np.int64)
    for thread in prange(THREADS):
        for i in range(thread * n // THREADS, (thread + 1) * n // THREADS):
            if 0.0 <= depth[i] < deepest and not math.isnan(reading[i]):
                layer = int(depth[i] / deepest * bins)
                totals[thread, layer] += reading[i]
                counts[thread, layer] += 1
    mean = np.empty(bins)
    for layer in range(bins):
        total, count = 0.0, 0
        for part in range(THREADS):
            total += totals[part, layer]
            count += counts[part, layer]
        mean[layer] = total / max(count, 1)
    return mean


def binned_mean_jax(depth: Tensor, reading: Tensor, deepest: float, bins: int) -> Tensor:
    """The rejected readings go to a bin past the end, which `segment_sum` drops."""
    valid = (depth >= 0.0) & (depth < deepest) & ~jnp.isnan(reading)
    layer = jnp.where(valid, (depth / deepest * bins).astype(jnp.int32), bins)
    counts = jax.ops.segment_sum(jnp.ones_like(layer), layer, bins)
    return jax.ops.segment_sum(reading, layer, bins) / jnp.maximum(counts, 1)


def binned_mean_inputs(rng: np.random.Generator, n: int, bins: int) -> Arguments:
    reading = np.where(rng.random(n) < 0.05, np.nan, rng.normal(10.0, 3.0, n))
    return rng.normal(250.0, 150.0, n), reading, 500.0, bins


def binned_mean_cost(depth: Array, reading: Array, deepest: float, bins: int) -> Cost:
    return Cost(5 * depth.size, 2 * depth.nbytes + 8 * bins)


def escape_time(real: Array, imaginary: Array, limit: int) -> Integers:
    """For each point of a grid, the steps that its Mandelbrot orbit takes to leave the disc of radius 2."""
    steps = np.empty((len(imaginary), len(real)), dtype=np.int64)
    for i in range(len(imaginary)):
        for j in range(len(real)):
            x = 0.0
            y = 0.0
            count = 0
            while count < limit and x * x + y * y <= 4.0:
                x, y = x * x - y * y + real[j], 2.0 * x * y + imaginary[i]
                count += 1
            steps[i, j] = count
    return steps


def escape_time_vectorized(real: Array, imaginary: Array, limit: int) -> Integers:
    """Points are dropped as they escape."""
    c = (real + 1j * imaginary[:, None]).ravel()
    steps = np.full(c.size, limit)
    active = np.arange(c.size)
    z = np.zeros_like(c)
    for count in range(1, limit):
        z = z * z + c
        inside = z.real**2 + z.imag**2 <= 4.0
        steps[active[~inside]] = count
        z, c, active = z[inside], c[inside], active[inside]
    return steps.reshape(len(imaginary), len(real))


def escape_time_numba(real: Array, imaginary: Array, limit: int) -> Integers:
    """The rows are dealt out in turn, because their costs differ."""
    steps = np.empty((len(imaginary), len(real)), dtype=np.int64)
    for thread in prange(THREADS):
        for i in range(np.int64(thread), len(imaginary), THREADS):
            for j in range(len(real)):
                x = 0.0
                y = 0.0
                count = 0
                while count < limit and x * x + y * y <= 4.0:
                    x, y = x * x - y * y + real[j], 2.0 * x * y + imaginary[i]
                    count += 1
                steps[i, j] = count
    return steps


def escape_time_jax(real: Tensor, imaginary: Tensor, limit: int) -> Tensor:
    """A row at a time, until its last point has escaped. An orbit that has left never comes back."""

    def row(height: Tensor) -> Tensor:
        def unfinished(state: Tensor) -> Tensor:
            done, x, y, _ = state
            return (done < limit) & jnp.any(x * x + y * y <= 4.0)

        def step(state: Tensor) -> Tensor:
            done, x, y, count = state
            return done + 1, x * x - y * y + real, 2.0 * x * y + height, count + (x * x + y * y <= 4.0)

        zeros = jnp.zeros_like(real)
        return lax.while_loop(unfinished, step, (0, zeros, zeros, zeros.astype(jnp.int64)))[3]

    return lax.map(row, imaginary)


def escape_time_inputs(rng: np.random.Generator, rows: int, columns: int, limit: int) -> Arguments:
    """The edges are not round numbers, so that no point's count hangs on one rounding."""
    return np.linspace(-2.1037, 0.7013, columns), np.linspace(-1.2041, 1.1987, rows), limit


def escape_time_cost(real: Array, imaginary: Array, limit: int) -> Cost:
    steps = escape_time_vectorized(real, imaginary, limit)
    return Cost(9 * int(steps.sum()), real.nbytes + imaginary.nbytes + steps.nbytes)


WORKLOADS = (
    Workload(
        huber_loss,
        huber_loss_numba,
        huber_loss_jax,
        huber_loss_inputs,
        huber_loss_cost,
        by_size((203,), (20_000,), (4_000_000,), (20_000_000,)),
    ),
    Workload(
        window_total,
        window_total_numba,
        window_total_jax,
        window_total_inputs,
        window_total_cost,
        by_size((203,), (25_000,), (5_000_000,), (25_000_000,)),
        vectorized=window_total_vectorized,
    ),
    Workload(
        binned_mean,
        binned_mean_numba,
        binned_mean_jax,
        binned_mean_inputs,
        binned_mean_cost,
        by_size((203, 7), (10_000, 50), (2_000_000, 200), (15_000_000, 200)),
    ),
    Workload(
        escape_time,
        escape_time_numba,
        escape_time_jax,
        escape_time_inputs,
        escape_time_cost,
        by_size((9, 21, 30), (30, 40, 50), (500, 600, 100), (2400, 3000, 40)),
        vectorized=escape_time_vectorized,
    ),
)
