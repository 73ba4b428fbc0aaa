"""Layers of neural networks, in single precision. Numba hands matrix products to SciPy's BLAS."""

import math

import numpy as np

from tools.bench.workloads.cost import Cost
from tools.bench.workloads.peers import Tensor, jax, jnp, lax, prange
from tools.bench.workloads.workload import Arguments, Array, Workload, by_size


def softmax(logits: Array) -> Array:
    """Turn each row of single-precision scores into probabilities."""
    weights = np.exp(logits - np.max(logits, axis=1, keepdims=True))
    probabilities: Array = weights / np.sum(weights, axis=1, keepdims=True)
    return probabilities


def softmax_numba(logits: Array) -> Array:
    rows, columns = logits.shape
    probabilities = np.empty_like(logits)
    for i in prange(rows):
        peak = logits[i, 0]
        for j in range(columns):
            peak = max(peak, logits[i, j])
        total = np.float32(0.0)
        for j in range(columns):
            weight = np.exp(logits[i, j] - peak)
            probabilities[i, j] = weight
            total += weight
        for j in range(columns):
            probabilities[i, j] /= total
    return probabilities


def softmax_jax(logits: Tensor) -> Tensor:
    return jax.nn.softmax(logits, axis=1)


def softmax_inputs(rng: np.random.Generator, rows: int, columns: int) -> Arguments:
    return (3.0 * rng.standard_normal((rows, columns), np.float32),)


def softmax_cost(logits: Array) -> Cost:
    return Cost(5 * logits.size, 2 * logits.nbytes, "float32")


def layer_norm(x: Array, gain: Array, bias: Array, epsilon: float) -> Array:
    """Normalize the features of each token, then scale and shift them."""
    mean = x.mean(axis=-1, keepdims=True)
    variance = x.var(axis=-1, keepdims=True)
    normalized: Array = (x - mean) / np.sqrt(variance + epsilon) * gain + bias
    return normalized


def layer_norm_numba(x: Array, gain: Array, bias: Array, epsilon: float) -> Array:
    tokens, features = x.shape
    normalized = np.empty_like(x)
    for i in prange(tokens):
        total = np.float32(0.0)
        for j in range(features):
            total += x[i, j]
        mean = total / np.float32(features)
        squares = np.float32(0.0)
        for j in range(features):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = np.float32(1.0 / math.sqrt(squares / features + epsilon))
        for j in range(features):
            normalized[i, j] = (x[i, j] - mean) * scale * gain[j] + bias[j]
    return normalized


def layer_norm_jax(x: Tensor, gain: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    centered = x - x.mean(axis=-1, keepdims=True)
    return centered * lax.rsqrt(jnp.mean(centered**2, axis=-1, keepdims=True) + epsilon) * gain + bias


def layer_norm_inputs(rng: np.random.Generator, tokens: int, features: int) -> Arguments:
    gain, bias = rng.random((2, features), np.float32)
    return rng.standard_normal((tokens, features), np.float32), gain + 0.5, bias - 0.5, 1e-5


def layer_norm_cost(x: Array, gain: Array, bias: Array, epsilon: float) -> Cost:
    return Cost(7 * x.size, 2 * x.nbytes + gain.nbytes + bias.nbytes, "float32")


def mlp(x: Array, w1: Array, b1: Array, w2: Array, b2: Array) -> Array:
    """A transformer's feed-forward block: two dense layers around a rectifier, and a skip connection."""
    hidden = np.maximum(x @ w1 + b1, 0.0)
    y: Array = x + hidden @ w2 + b2
    return y


def mlp_numba(x: Array, w1: Array, b1: Array, w2: Array, b2: Array) -> Array:
    hidden = x @ w1
    for i in prange(hidden.shape[0]):
        for j in range(hidden.shape[1]):
            hidden[i, j] = max(hidden[i, j] + b1[j], np.float32(0.0))
    y = hidden @ w2
    for i in prange(y.shape[0]):
        for j in range(y.shape[1]):
            y[i, j] += x[i, j] + b2[j]
    return y


def mlp_jax(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    return x + jax.nn.relu(x @ w1 + b1) @ w2 + b2


def mlp_inputs(rng: np.random.Generator, tokens: int, features: int, hidden: int) -> Arguments:
    return (
        rng.standard_normal((tokens, features), np.float32),
        rng.standard_normal((features, hidden), np.float32) / math.sqrt(features),
        rng.standard_normal(hidden, np.float32),
        rng.standard_normal((hidden, features), np.float32) / math.sqrt(hidden),
        rng.standard_normal(features, np.float32),
    )


def mlp_cost(x: Array, w1: Array, b1: Array, w2: Array, b2: Array) -> Cost:
    return Cost(4 * len(x) * w1.size, 2 * x.nbytes + w1.nbytes + b1.nbytes + w2.nbytes + b2.nbytes, "float32")


def attention(query: Array, key: Array, value: Array) -> Array:
    """Scaled dot-product attention. The axes are head, token and feature."""
    scores = query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1])
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed: Array = (weights / weights.sum(axis=-1, keepdims=True)) @ value
    return mixed


def attention_numba(query: Array, key: Array, value: Array) -> Array:
    heads, tokens, features = query.shape
    scale = np.float32(1.0 / math.sqrt(features))
    mixed = np.empty_like(value)
    for head in range(heads):
        weights = query[head] @ key[head].T
        for i in prange(tokens):
            peak = weights[i, 0]
            for j in range(tokens):
                peak = max(peak, weights[i, j])
            total = np.float32(0.0)
            for j in range(tokens):
                weights[i, j] = np.exp((weights[i, j] - peak) * scale)
                total += weights[i, j]
            for j in range(tokens):
                weights[i, j] /= total
        np.dot(weights, value[head], mixed[head])
    return mixed


def attention_jax(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return jax.nn.softmax(query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1]), axis=-1) @ value


def attention_inputs(rng: np.random.Generator, heads: int, tokens: int, features: int) -> Arguments:
    return tuple(rng.standard_normal((heads, tokens, features), np.float32) for _ in range(3))


def attention_cost(query: Array, key: Array, value: Array) -> Cost:
    heads, tokens, features = query.shape
    return Cost(heads * tokens**2 * (4 * features + 6), 4 * query.nbytes, "float32")


def convolution(images: Array, filters: Array, bias: Array) -> Array:
    """A convolution layer without padding, and a rectifier. The axes are image, channel, row and column."""
    batch, channels, height, width = images.shape
    count, _, size, _ = filters.shape
    maps = np.empty((batch, count, height - size + 1, width - size + 1), dtype=images.dtype)
    for n in range(batch):
        for f in range(count):
            for y in range(height - size + 1):
                for x in range(width - size + 1):
                    total = bias[f]
                    for c in range(channels):
                        for dy in range(size):
                            for dx in range(size):
                                total += filters[f, c, dy, dx] * images[n, c, y + dy, x + dx]
                    maps[n, f, y, x] = max(total, 0.0)
    return maps


def convolution_vectorized(images: Array, filters: Array, bias: Array) -> Array:
    """The patches of each image are copied into a matrix, for BLAS."""
    count, _, size, _ = filters.shape
    windows = np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(2, 3))
    batch, _, height, width = windows.shape[:4]
    patches = windows.transpose(0, 1, 4, 5, 2, 3).reshape(batch, -1, height * width)
    maps: Array = np.maximum(filters.reshape(count, -1) @ patches + bias[:, None], 0.0)
    return maps.reshape(batch, count, height, width)


def convolution_numba(images: Array, filters: Array, bias: Array) -> Array:
    """The patches of one image at a time are copied into a matrix, for BLAS."""
    batch, channels = images.shape[:2]
    count, _, size, _ = filters.shape
    height, width = images.shape[2] - size + 1, images.shape[3] - size + 1
    maps = np.empty((batch, count, height * width), dtype=images.dtype)
    patches = np.empty((channels, size, size, height, width), dtype=images.dtype)
    for n in range(batch):
        for c in prange(channels):
            for dy in range(size):
                for dx in range(size):
                    for y in range(height):
                        line = images[n, c, y + dy, dx:]
                        for x in range(width):
                            patches[c, dy, dx, y, x] = line[x]
        np.dot(filters.reshape(count, -1), patches.reshape(-1, height * width), maps[n])
        for f in prange(count):
            for p in range(height * width):
                maps[n, f, p] = max(maps[n, f, p] + bias[f], np.float32(0.0))
    return maps.reshape(batch, count, height, width)


def convolution_jax(images: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
    return jax.nn.relu(lax.conv(images, filters, (1, 1), "VALID") + bias[:, None, None])


def convolution_inputs(
    rng: np.random.Generator, batch: int, channels: int, side: int, count: int
) -> Arguments:
    return (
        rng.standard_normal((batch, channels, side, side), np.float32),
        rng.standard_normal((count, channels, 3, 3), np.float32) / math.sqrt(9 * channels),
        rng.standard_normal(count, np.float32),
    )


def convolution_cost(images: Array, filters: Array, bias: Array) -> Cost:
    positions = len(images) * (images.shape[-1] - filters.shape[-1] + 1) ** 2
    moved = images.nbytes + filters.nbytes + bias.nbytes + 4 * positions * len(filters)
    return Cost(2 * positions * filters.size, moved, "float32")


WORKLOADS = (
    Workload(
        softmax,
        softmax_numba,
        softmax_jax,
        softmax_inputs,
        softmax_cost,
        by_size((13, 37), (100, 256), (8000, 1000), (20_000, 2000)),
    ),
    Workload(
        layer_norm,
        layer_norm_numba,
        layer_norm_jax,
        layer_norm_inputs,
        layer_norm_cost,
        by_size((13, 37), (128, 256), (6000, 768), (32_000, 1024)),
    ),
    Workload(
        mlp,
        mlp_numba,
        mlp_jax,
        mlp_inputs,
        mlp_cost,
        by_size((5, 13, 21), (32, 64, 256), (1024, 384, 1536), (8192, 768, 3072)),
    ),
    Workload(
        attention,
        attention_numba,
        attention_jax,
        attention_inputs,
        attention_cost,
        by_size((2, 13, 5), (2, 64, 32), (12, 512, 64), (256, 512, 64)),
    ),
    Workload(
        convolution,
        convolution_numba,
        convolution_jax,
        convolution_inputs,
        convolution_cost,
        by_size((2, 3, 7, 4), (1, 8, 18, 16), (4, 32, 58, 32), (48, 32, 114, 32)),
        vectorized=convolution_vectorized,
    ),
)
