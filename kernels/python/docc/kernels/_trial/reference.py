"""The formats in plain NumPy and float64, sharing nothing with the kernels. bf16 is held as uint16."""

from typing import Any

import numpy as np

from docc._jit.devices.arrays import Array
from docc.kernels._modes import MODES


def _magnitudes(exponent_bits: int, fraction_bits: int) -> Array:
    exponent, fraction = np.divmod(np.arange(1 << exponent_bits + fraction_bits), 1 << fraction_bits)
    bias = 2 ** (exponent_bits - 1) - 1
    return np.asarray(
        ((exponent > 0) + fraction / 2**fraction_bits) * 2.0 ** (np.maximum(exponent, 1) - bias)
    )


E4M3, E2M1 = _magnitudes(4, 3)[:-1], _magnitudes(2, 1)
_VALUES = {8: np.r_[E4M3, np.nan, -E4M3, np.nan], 4: np.r_[E2M1, -E2M1]}


def from_bf16(codes: Array) -> Array:
    return (codes.astype(np.uint32) << 16).view(np.float32).astype(np.float64)


def truncated_to_bf16(x: Any) -> Array:
    return (np.asarray(x, np.float32).view(np.uint32) >> 16).astype(np.uint16)


def unswizzled(scales: Array) -> Array:
    """From tiles of 128 x 4 to plain rows, with the padding."""
    *stack, rows, columns = scales.shape
    tiles = scales.reshape(*stack, rows // 128, columns // 4, 32, 4, 4)
    return tiles.swapaxes(-4, -2).reshape(scales.shape)


def scale_values(codes: Array, mode: str) -> Array:
    if mode == "w4a4-nvfp4":
        return np.asarray(_VALUES[8][codes])
    return np.where(codes == 255, np.nan, 2.0 ** (codes - 127.0))


def unpacked(values: Array, mode: str) -> Array:
    if MODES[mode].bits == 8:
        return values
    return np.stack([values & 15, values >> 4], -1).reshape(*values.shape[:-1], 2 * values.shape[-1])


def dequantized(values: Array, scales: Array | None, mode: str) -> Array:
    if scales is None:
        return from_bf16(values)
    numbers = _VALUES[MODES[mode].bits][unpacked(values, mode)]
    each = np.repeat(scale_values(unswizzled(scales), mode), MODES[mode].block, -1)
    return np.asarray(numbers * each[..., : numbers.shape[-2], : numbers.shape[-1]])


def _nearest(x: Array, magnitudes: Array) -> Array:
    """The codes, with ties to even."""
    middles = (magnitudes[1:] + magnitudes[:-1]) / 2
    low, high = (np.searchsorted(middles, x, side) for side in ("left", "right"))
    return np.where(low % 2, high, low)


def quantized(x: Array, mode: str) -> tuple[Array, Array]:
    """The unpacked values and the plain scales of finite float32 numbers."""
    bits, block = MODES[mode].bits, MODES[mode].block
    blocks, magnitudes = x.reshape(*x.shape[:-1], x.shape[-1] // block, block), E4M3 if bits == 8 else E2M1
    greatest = np.abs(blocks).max(-1)
    if mode == "w4a4-nvfp4":
        scales = _nearest(greatest / np.float32(6), E4M3)
    else:
        scales = np.searchsorted(magnitudes[-1] * 2.0 ** np.arange(-127, 128), greatest)
    each = scale_values(scales, mode).astype(np.float32)[..., None]
    codes = _nearest(np.abs(blocks) / np.where(each, each, 1), magnitudes) + (np.signbit(blocks) << bits - 1)
    return np.where(each, codes, 0).reshape(x.shape), scales
