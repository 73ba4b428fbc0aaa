import numpy as np
import pytest

from docc_testing import TARGETS, agree, rng
from docc_testing.expressions import same_errors, same_results


def sample(dtype, *shape):
    values = rng(len(shape)).uniform(0, 9, (2, *shape))
    if np.dtype(dtype).kind == "c":
        return (values[0] + 1j * values[1]).astype(dtype)
    return values[0] > 7 if dtype == "?" else values[0].astype(dtype)


@pytest.mark.parametrize("dtype", "?befD")
def test_dtypes(dtype):
    same_results(
        """a @ b; a @ v; v @ b; v @ v; np.vdot(a, a); np.outer(v, a[0]); np.einsum("ij,ij->i", a, a)
        np.einsum("ij->ji", a); a @ b.astype("f4"); np.kron(a[:2, :3], b[:3, :2]); np.convolve(v, v[:3])
        np.correlate(v[:4], v, "same")""",
        a=sample(dtype, 13, 21), b=sample(dtype, 21, 18), v=sample(dtype, 21),
    )  # fmt: skip


@pytest.mark.parametrize("order", "CF")
def test_ranks_and_layouts(order):
    same_results(
        """t @ m; m.T @ t.mT; t @ v; v[:4] @ t; t[:, None] @ t.mT; t[:1] @ t.mT; m[::-1, ::2].T @ m[:, 1:]
        m[:, :1] @ m[:1]; m[:, :0] @ m[:0]; m[:0] @ m.T; np.dot(t, m); np.dot(t, t.mT); np.dot(v, t.mT)
        np.dot(t, v); np.dot(2, m); m.dot(m.T); np.inner(t, m.T); np.inner(v, v); np.tensordot(t, m, 1)
        np.tensordot(t, t, ((0, 2), (0, 2))); np.tensordot(m, m, 0); np.tensordot(m, m); np.outer(m, v)
        np.kron(v, m); np.kron(m, 2); np.vdot(m, m.T); np.trace(t, 1, 1, 2); t @ m[:, :1]
        np.cross(v[:3], v[2:]); np.cross(t[..., :3], v[:3]); np.cross(m[:3], m[2:], axis=0); np.kron(m, m)
        np.vecdot(t, v); np.vecdot(m, m * 1j, axis=0)""",
        t=sample("d", 3, 4, 5).copy(order), m=sample("d", 5, 6).copy(order), v=sample("d", 5),
    )  # fmt: skip


@pytest.mark.parametrize("order", "CF")
def test_einsum(order):
    same_results(
        """np.einsum("ij,jk", m, s); np.einsum("ii", s); np.einsum("ii->i", s); np.einsum("ba", m)
        np.einsum("ij->", m); np.einsum("bij,jk->bki", t, m); np.einsum("...j,j", t, v)
        np.einsum("i,ij,jk->k", v, m, s); np.einsum("i,j", v, v); np.einsum("bij,bkj->bik", t, t)
        np.einsum("ij,ij->ij", m, m[:1]); np.einsum(",ij", 2, m); np.einsum("i...->...", t)
        np.einsum("ij,kl->il", m, s); np.einsum("ij,jj->ij", m, s); np.einsum("ij", m)
        np.einsum("ij,jk->ki", m, s)""",
        t=sample("d", 3, 4, 5).copy(order), m=sample("d", 5, 6).copy(order), s=sample("d", 6, 6).copy(order),
        v=sample("d", 5),
    )  # fmt: skip


def test_out_and_overlap():
    def f(a, b, c):
        np.matmul(a, b, out=a)
        b @= b
        np.dot(a, b, out=c)
        a[0] = a @ a[0]
        np.einsum("ij,jk->ki", a, c, out=b)

    agree(f, *sample("d", 3, 17, 17), targets=TARGETS)


def test_out_of_another_shape():
    def f(a, b, c):
        np.matmul(a, b, out=c)

    agree(f, sample("d", 1, 3, 4), sample("d", 4, 5), sample("d", 2, 3, 5))
    for shape in [(3,), (2, 1, 3)]:
        agree(f, sample("d", 1, 3), sample("d", 3, 3), np.zeros(shape))


def test_nan_is_not_skipped():
    a, b = np.zeros((9, 9)), sample("d", 9, 9)
    b[2, 3], b[4, 8] = np.inf, np.nan
    same_results("a @ b; a[0] @ b; np.convolve(b[4], b[2, :4])", a=a, b=b)


def test_errors():
    same_errors(
        """m @ m; v @ m; m @ 2; m @ v[:1]; np.dot(m, m); np.inner(m, m.T); np.tensordot(m, m, 1)
        np.vdot(m, v); np.einsum("ij,jk", m, m); np.einsum("i", m); np.einsum("ii", m)
        np.einsum("ij->k", m); np.matmul(m, v, out=v); np.stack((m, m)) @ np.stack((m.T, m.T, m.T))
        np.trace(v); np.convolve(v, v[:0]); np.correlate(m, v)""",
        m=np.ones((2, 3)),
        v=np.ones(3),
    )
