"""Where arrays are, what is copied, and what the caller is told."""

import contextlib
import ctypes
import gc
import mmap
import sys
import threading
import types
import warnings

import numpy as np
import pytest

import docc.gpu
from docc._jit.devices import dlpack, drivers, emulator
from docc._jit.devices.arrays import Location
from docc._target.vendors import VENDORS
from docc.gpu import DeviceArray, count, to_device
from docc.python import DoccPerformanceWarning, native
from docc_testing import agree, assert_same, rng, variant_count
from docc_testing.fixtures import emulated  # noqa: F401

WEIGHTS = np.arange(100.0)


def scale(x, out):
    out[:] = x * 2


def normalize(x):
    return x / x.sum()


def new_stream():
    stream = ctypes.c_void_p()
    assert emulator.library().hipStreamCreateWithFlags(ctypes.byref(stream), 1) == 0
    return stream.value


@pytest.mark.parametrize("target", VENDORS)
def test_a_chain_of_calls_on_device_arrays_copies_nothing(target):
    first, second, x = native(scale, target=target), native(normalize, target=target), rng().random(500)
    first(x, np.empty(500))
    a, b = to_device(x, target), to_device(x, target)
    with count() as counters, warnings.catch_warnings(action="error"):
        for _ in range(3):
            first(a, b)
            a = second(b)
    assert counters.copies_to_device == counters.copies_to_host == counters.synchronizations == 0
    assert_same(a.get(), x / x.sum())
    assert variant_count(first) == 1


def test_host_arrays_move_only_where_they_are_needed():
    compiled, x = native(scale, target="cuda"), rng().random((30, 40))
    with (
        count() as counters,
        pytest.warns(DoccPerformanceWarning, match="scale was given NumPy arrays") as caught,
    ):
        compiled(x, np.empty_like(x))
    assert (counters.bytes_to_device, counters.bytes_to_host) == (x.nbytes, x.nbytes)
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error", category=DoccPerformanceWarning):
        compiled(x, np.empty_like(x))


def test_strided_arguments():
    agree(scale, rng().random((50, 3)), np.ones((50, 7))[::-1, 1::2], targets=["cuda", "rocm:resident"])


def test_overlapping_arguments():
    base = rng().random(300)
    agree(scale, base[:200], base[100:], then=[(base[::-1], base)], targets=["cuda", "cuda:resident"])


def test_views_and_arguments_come_back_as_such():
    x = to_device(np.arange(100.0))
    same, view, (nested,) = native(lambda x: (x, x[::-2], [x + 1]), target="cuda")(x)
    native(scale, target="cuda")(to_device(np.ones(50)), view)
    assert same is x
    assert x.get()[:4].tolist() == [0, 2, 2, 2]
    assert nested[3:5].get().tolist() == [4, 5]


def test_device_arrays_in_objects_and_host_arrays_in_globals():
    def apply(model):
        return model.parts["x"] * WEIGHTS, WEIGHTS[:3]

    model = types.SimpleNamespace(parts={"x": to_device(np.full(100, 2.0))})
    with pytest.warns(DoccPerformanceWarning, match="uses NumPy arrays beside its arguments"):
        product, start = native(apply, target="cuda")(model)
    assert_same((product.get(), start.get()), (2 * WEIGHTS, WEIGHTS[:3]))


def test_what_passes_through_python_keeps_its_values_and_its_sharing():
    def collect(x, n):
        same, ordered = [x for _ in range(n)], np.sort(x)
        x += 1
        return same, [v * 2 for v in x[x > 1.5]], f"{x[:2]}", ordered, ordered[::2]

    agree(collect, rng().random(60), 300, targets=["cuda", "rocm:resident"])
    *_, ordered, half = native(collect, target="cuda")(to_device(np.ones(60)), 300)
    assert ordered.__cuda_array_interface__["data"] == half.__cuda_array_interface__["data"]


def test_host_work_names_its_line():
    def smooth(x):
        x *= 2
        for i in range(1, len(x)):
            x[i] = np.sin(x[i - 1] + x[i])

    with pytest.warns(DoccPerformanceWarning, match="runs on the host.*residency is lost") as caught:
        native(smooth, target="cuda")(to_device(np.ones(99)))
    assert [(each.filename, each.lineno) for each in caught] == [
        (__file__, smooth.__code__.co_firstlineno + 2)
    ]


def test_arrays_that_cannot_go_together():
    compiled, x = native(scale, target="cuda"), np.ones(50)
    with pytest.raises(TypeError, match="both host arrays and device arrays"):
        compiled(x, to_device(x))
    with pytest.raises(TypeError, match="cuda:0 and cuda:1"):
        compiled(to_device(x), to_device(x, device=1))
    with pytest.raises(TypeError, match="one cuda device, but got arrays on rocm:0"):
        compiled(to_device(x, "rocm"), to_device(x, "rocm"))
    with pytest.raises(TypeError, match="device_residency=False"):
        native(normalize, target="cuda", device_residency=False)(to_device(x))
    with pytest.raises(ValueError, match="needs target="):
        native(normalize, device_residency=True)


@pytest.mark.parametrize("target", VENDORS)
def test_a_call_runs_on_its_arrays_device(target):
    result = native(normalize, target=target)(to_device(np.ones(64), target, device=1))
    assert result.__dlpack_device__()[1] == 1
    assert result.get().sum() == 1
    assert drivers.get(VENDORS[target]).current_device() == 0


def test_a_call_follows_its_arrays_stream_and_waits_for_others():
    compiled, (one, other) = native(scale, target="rocm"), (new_stream(), new_stream())
    a, b, c = (to_device(np.ones(64), "rocm", stream=each) for each in (one, one, other))
    compiled(a, b)
    compiled(b, c)
    compiled(c, a)
    assert (a.get()[0], c.get()[0]) == (8, 4)


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_the_cuda_array_interface():
    result = native(normalize, target="cuda")(OnlyInterface(to_device(np.ones((8, 16)), device=1)[:, ::2]))
    assert isinstance(result, DeviceArray)
    assert_same(result.get(), np.full((8, 8), 1 / 64))


@pytest.mark.parametrize("name", ["cupy", "torch", "other"])
def test_results_come_back_as_the_librarys_arrays(monkeypatch, name):
    stream, asked = new_stream(), []

    class Tensor:
        __module__, requires_grad = f"{name}.core", False
        is_conj = is_neg = staticmethod(lambda: False)

        def __init__(self, array):
            self.array = array

        def __dlpack_device__(self):
            return self.array.__dlpack_device__()

        def __dlpack__(self, stream):
            asked.append(stream)
            return self.array.__dlpack__(stream=stream)

    def from_dlpack(given):
        if name != "torch":
            return Tensor(given)
        return Tensor(DeviceArray(dlpack.interface(given), Location(VENDORS["rocm"], 0, stream), given))

    cuda = types.SimpleNamespace(
        get_current_stream=lambda _: types.SimpleNamespace(ptr=stream), device=contextlib.nullcontext
    )
    core = types.SimpleNamespace(_cuda_getCurrentRawStream=lambda _: stream)
    monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(from_dlpack=from_dlpack, cuda=cuda, _C=core))
    x = rng().random((9, 12)).astype(np.complex64)
    given = Tensor(to_device(x, "rocm", stream=stream)[1:, ::3])
    with count() as counters:
        doubled, backwards = native(lambda x: (x * 2, x[::-1]), target="rocm")(given)
    assert bool(counters.synchronizations) == (name == "other")
    assert_same((doubled.array.get(), backwards.array.get()), (x[1:, ::3] * 2, x[:0:-1, ::3]))
    assert min(backwards.array._view.strides) > 0
    assert set(asked) == {0 if name == "other" else stream}


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **given):
        return self.array.__dlpack__(**given)


def read_only(array):
    interface = array._view.__array_interface__ | {"data": (array._view.ctypes.data, True)}
    return DeviceArray(interface, array._location, array)


@pytest.mark.parametrize("target", VENDORS)
def test_dlpacks_read_only_flag_is_given_and_obeyed(target):
    x, out = to_device(np.ones(64), target), to_device(np.zeros(64), target)
    compiled = native(scale, target=target)
    with pytest.raises(ValueError, match="read-only"):
        compiled(x, OnlyDlpack(read_only(out)))
    assert not out.get().any()
    compiled(OnlyDlpack(read_only(x)), OnlyDlpack(out))
    assert out.get().tolist() == [2] * 64
    with pytest.raises(BufferError):
        read_only(x).__dlpack__()


@pytest.mark.parametrize("is_frozen", [False, True])
def test_another_library_gets_a_copy_of_memory_that_must_not_change(monkeypatch, is_frozen):
    class Tensor(OnlyDlpack):
        __module__ = "other"

    monkeypatch.setitem(sys.modules, "other", types.SimpleNamespace(from_dlpack=Tensor))
    x = to_device(np.arange(9.0), "rocm")
    given = Tensor(read_only(x) if is_frozen else x)
    view = native(lambda x: np.broadcast_to(x, (2, 9)), target="rocm")(given).array
    address, is_read_only = dlpack.interface(view.__dlpack__())["data"]
    assert (address != x._view.ctypes.data, is_read_only) == (is_frozen, False)
    assert_same(view.get(), np.tile(np.arange(9.0), (2, 1)))


def test_jaxs_arrays_are_not_written():
    class Array(OnlyDlpack):
        __module__ = "jaxlib._jax"

    x = to_device(np.ones(64), "rocm")
    with pytest.raises(ValueError, match="read-only"):
        native(scale, target="rocm")(x, Array(x))


@pytest.mark.parametrize("dtype", ["u1", "f4", "c16"])
@pytest.mark.parametrize("writer", ["thread", "process"])
def test_what_others_write_to_the_rest_of_a_host_array_stays(writer, dtype):
    def add_one(x, end):
        x[:end] += 1

    x = np.zeros(300, dtype) if writer == "thread" else np.frombuffer(mmap.mmap(-1, 4800), dtype, 300)
    compiled, done = native(add_one, target="cuda"), threading.Event()
    thread = threading.Thread(target=done.wait)
    if writer == "thread":
        thread.start()
    try:
        # The emulator plays the other writer, right after the next kernel has run.
        emulator.library().docc_emulator_after_next_launch(
            write := ctypes.CFUNCTYPE(None)(lambda: x[101:].fill(7))
        )
        compiled(x, 101)
        del write
    finally:
        done.set()
    assert x.tolist() == [1] * 101 + [7] * 199


def test_nothing_is_left_on_the_device():
    def work(x, picks):
        return np.cumsum(x[picks]) / x.sum()

    gc.collect()
    before, compiled = emulator.live_bytes(), native(work, target="cuda")
    for there in (np.asarray, to_device):
        for shift in (0, 99):
            with contextlib.suppress(IndexError):
                compiled(there(np.ones(99)), there(np.arange(99) + shift))
    gc.collect()
    assert emulator.live_bytes() == before


def test_out_of_memory():
    with pytest.raises(MemoryError, match="GiB"):
        native(lambda x, n: np.zeros(n) + x[0], target="cuda")(to_device(np.ones(3)), 1 << 31)


def test_threads():
    compiled, results = native(normalize, target="cuda"), {}
    threads = [
        threading.Thread(target=lambda n=n: results.update({n: compiled(np.ones(n))})) for n in range(40, 48)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert_same(results, {n: np.full(n, 1 / n) for n in results})
    assert len(results) == 8


@pytest.mark.parametrize("target", VENDORS)
def test_without_a_gpu_a_call_says_what_is_missing(monkeypatch, target):
    monkeypatch.delenv("DOCC_GPU_EMULATE")
    monkeypatch.setitem(VENDORS, target, VENDORS[target]._replace(driver=("libabsent.so",)))
    with pytest.raises(
        RuntimeError, match=f"needs an .* GPU.*libabsent.*DOCC_GPU_EMULATE=1.*DOCC_{target.upper()}_ARCH"
    ):
        native(normalize, target=target)(np.ones(3))
    with pytest.raises(RuntimeError, match="Only the GPU emulator counts"), docc.gpu.count():
        pass


def test_the_cuda_architecture_is_checked(monkeypatch):
    monkeypatch.setenv("DOCC_CUDA_ARCH", "gfx942")
    with pytest.raises(ValueError, match="DOCC_CUDA_ARCH='gfx942' is not allowed"):
        native(normalize, target="cuda")(np.ones(3))


def test_architectures_are_checked_and_choose_the_warp(monkeypatch):
    monkeypatch.setenv("DOCC_ROCM_ARCH", "gfx1100")
    agree(lambda x: x.sum(axis=1), rng().random((40, 50)), targets=["rocm"])
    monkeypatch.setenv("DOCC_ROCM_ARCH", "sm_90")
    with pytest.raises(ValueError, match="DOCC_ROCM_ARCH='sm_90' is not allowed"):
        native(normalize, target="rocm")(np.ones(3))
