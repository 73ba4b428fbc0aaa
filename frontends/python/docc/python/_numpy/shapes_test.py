import numpy as np
import pytest

from docc_testing import agree
from docc_testing.expressions import same_errors, same_results

BLOCK = np.arange(120.0).reshape(4, 5, 6)
LAYOUTS = {
    "C": BLOCK,
    "F": np.asfortranarray(BLOCK).astype(np.complex64),
    "strided": np.arange(480, dtype="i2").reshape(5, 8, 12).transpose(1, 0, 2)[::2, ::-1, :6],
}
each_layout = pytest.mark.parametrize("a", LAYOUTS.values(), ids=LAYOUTS)


@each_layout
def test_reshape(a):
    same_results(
        """a.reshape(-1); a.reshape(20, 6); a.reshape(4, -1); a.reshape(2, 2, 5, 3, 2)
        a.reshape((6, 20), order="F"); a.reshape(4, 1, 5, 6); a[:, :, ::2].reshape(20, 3)
        a[:, :4].reshape(16, 6); a[:, :4].reshape(4, 24); a.ravel(); a.ravel("F"); a.ravel("K")
        a.ravel("A"); a.flatten(); a.reshape(2, 2, 5, 6).ravel("K"); a.flatten("K"); a[0, 0, ::2].ravel()
        a[:0].reshape(3, 0); a[1, 1, 1:2].reshape(()); a.T.reshape(30, 4); a.reshape(10, 12, order="A")
        a[::-1].reshape(4, 30)""",
        a=a,
    )


@each_layout
def test_views(a):
    same_results(
        """a.T; a.transpose(1, 2, 0); a.swapaxes(0, -1); np.expand_dims(a, (0, -1)); a.mT
        a[:1, :, 2:3].squeeze(); np.squeeze(a[:1, :1], 1); np.moveaxis(a, 0, -1)
        np.moveaxis(a, (0, 1), (2, 0)); np.atleast_1d(a[0, 0, 0], a); np.atleast_2d(a[0, 0])
        np.atleast_3d(a[0, 0], a[0], 2.0); np.flip(a); np.flip(a, (0, 2)); np.fliplr(a); np.flipud(a)
        np.rot90(a); np.rot90(a, 2); np.rot90(a, -1, (2, 1)); np.rot90(a, 4)
        np.broadcast_to(a[:, :1], (2, 4, 3, 6)); np.broadcast_shapes(a.shape, (2, 1, 1, 1))
        np.array(np.broadcast_to(a[0, 0], (3, 6))); np.broadcast_to(a, a.shape); a.diagonal()
        a.diagonal(2, 2, 0); np.diagonal(a, -1, 1, 2); a.diagonal(9); np.diag(a[0], -1); np.split(a, 2)
        np.split(a, [1, 3], 2); np.array_split(a, 4, -1); np.hsplit(a, (2, 9)); np.vsplit(a, 4)
        np.lib.stride_tricks.sliding_window_view(a, (2, 3, 1)); np.squeeze(a[0, 0, 0]); np.flip(a[:0])
        np.lib.stride_tricks.sliding_window_view(a, 3, -1).sum(-1)
        np.lib.stride_tricks.sliding_window_view(a, (2, 3), (1, 1))""",
        a=a,
    )


@pytest.mark.parametrize("a", [LAYOUTS["F"], LAYOUTS["strided"]], ids=["F", "strided"])
def test_joining(a):
    same_results(
        """np.concatenate((a, a[:2])); np.concatenate([a, a[:, :0], a * 0.5], 1)
        np.concatenate((a[0], 1), None); np.concatenate((a[0], a[1]), dtype="c16"); np.stack((a[0], a[1]))
        np.stack([a[0], a[1]], -1); np.stack((a[0], a[1]), 1); np.vstack((a[0], a[1, 0]))
        np.hstack((a[0, 0], 1, [2, 3])); np.hstack((a[0], a[1])); np.dstack((a[0], a[1]))
        np.column_stack((a[0, :, 0], a[1])); np.append(a[0], 1.5); np.append(a[0], a[1], 0); np.roll(a, 7)
        np.roll(a, -1, 1); np.roll(a, (1, n), (0, 2)); np.roll(a[0], 1, (0, 0)); np.roll(a[:0], 2, 0)
        np.repeat(a[0], 2); a.repeat(n, 1); np.repeat(a, [1, 0, 3, 2], 0); np.repeat(a[0], [2], 1)
        np.repeat(1.5, n); np.tile(a[0], 2); np.tile(a[0, 0], (n, 2)); np.tile(a, 1)
        np.tile(a[0], (0, 1, 2))""",
        a=a,
        n=11,
    )


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
def test_pad(mode):
    def f(a, before, after, mode):
        return np.pad(a[0], (before, after), mode), np.pad(a, ((before, 1), (2, after)), mode=mode)

    a = BLOCK[0]
    agree(f, a, 1, 2, mode, then=[(a, 17, 9, mode), (a, 0, 13, mode), (a[:1, :2], 4, 3, mode)])


@each_layout
def test_pad_and_triangles(a):
    same_results(
        """np.pad(a, 1); np.pad(a[0], [(1,), (2,)], constant_values=((1, 2), (3, 4.5)))
        np.pad(a, (0, 2), "wrap"); np.pad(a[0, :0], [1], constant_values=7); np.triu(a); np.tril(a[0], -1)
        np.triu(a[0], k); np.tril(a[0, 0]); np.diag(a[0, 0]); np.diag(a[0, 0], -k); np.diag(a[0], k)
        np.tri(3, 4, -1); np.tri(k, dtype=int)""",
        a=a,
        k=2,
    )


def test_writes_go_through_views():
    def f(a, b):
        np.flip(a, 1)[0, 0] = -1
        np.rot90(a[1])[0] += 100
        np.split(a, 2)[1][0, 0] = -2
        a.reshape(20, 6)[7] = -3
        a.T.ravel()[0] = -4
        np.roll(a, 0, 0)[0] = -5
        a[2] = np.roll(a[2], 1, 0)
        a[3] = np.concatenate((a[3, 2:], a[3, :2]))
        np.fill_diagonal(a[0], 9)
        np.fill_diagonal(b, [1, 2])
        np.fill_diagonal(b[1:], np.arange(9.5))

    agree(f, BLOCK, np.zeros((5, 3), int))


def test_errors():
    same_errors(
        """a.reshape(7, -1); a.reshape(-1, -1); a.transpose(0, 0, 1); a.squeeze(0); np.moveaxis(a, 3, 0)
        np.fliplr(a[0, 0]); np.broadcast_to(a, (4, 5, 7)); np.broadcast_to(a, 6); np.split(a, 3)
        np.concatenate((a, a[0])); np.concatenate(()); np.concatenate((a, a[:, 1:]))
        np.concatenate((1, 2)); np.stack((a[0], a[0, 1:])); np.concatenate((a, a), dtype=int)
        np.repeat(a, -1); np.repeat(a, [1, 2], 0); np.repeat(a[0, 0, :2], [1, -1]); np.pad(a, -1)
        np.pad(a, 1.5); np.pad(a[:0], 1, "edge"); np.pad(a, (1, 2, 3)); np.diag(a); a[0, 0].diagonal()
        np.diag(a[0]).fill(0); np.roll(a, 1, 3); np.lib.stride_tricks.sliding_window_view(a, 7, 0)
        np.broadcast_to(a, a.shape).fill(0); np.rot90(a, 1, (0, 0))""",
        a=BLOCK,
    )


def test_sizes_that_change_in_a_loop():
    def f(a, v, out):
        for i in range(len(out)):
            k, part = i - 7, a[: i % 5, : i % 7]
            out[i, 0] = (np.roll(v, k) * v).sum() + np.trace(a, k) + np.triu(part, k % 3).sum()
            out[i, 1] = (
                np.concatenate((v[:i], part.ravel()))[::2].sum() + np.diag(v[: i % 3], k).sum(0)[-1:].sum()
            )
            out[i, 2] = (
                np.pad(v[: i + 1], (i, 2), "reflect")[1::3].sum() + np.tile(part, (2, i % 3))[1:].sum()
            )
            out[i, 3] = (
                np.convolve(v[: i + 1], v[:4], "same")[-1] + np.diff(v[:i]).sum() + np.flip(part)[:1].sum()
            )

    agree(f, BLOCK[1], np.arange(9.0) ** 2, np.zeros((15, 4)))
