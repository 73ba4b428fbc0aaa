"""An array of more than 2^31 elements. Its pages are only read, but for a few, so it takes little memory."""

import mmap

import numpy as np
import pytest

from docc.python import native

SIZE = 2**31 + 2**20


@pytest.mark.parametrize("target", ["sequential", "openmp"])
def test_subscripts_beyond_32_bits(target):
    def mark(a):
        for i in range(a.size - 5, a.size):
            a[i] = 1
        a[:: 2**30] += 2
        grid = a.reshape(-1, 2**10)
        grid[-1, 0] = 3
        return a.sum(dtype=np.int16), a.size, grid[2**21 :].sum(), a[2**31 :], np.flip(a)[0]

    a = np.frombuffer(mmap.mmap(-1, SIZE, flags=mmap.MAP_PRIVATE), np.int8)
    total, size, last_rows, tail, last = native(mark, target=target)(a)
    assert (total, size, last_rows, last) == (14, SIZE, 10, 1)
    assert np.shares_memory(tail, a[-1:])
    assert (a[2**31], a[-(2**10)], a[-5]) == (2, 3, 1)
