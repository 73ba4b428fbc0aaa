"""The CUDA and HIP backends and the hooks, on the emulator, which faults on early reuse and unmapping."""

import ctypes
import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import docc.gpu
import docc.memory
from docc._jit.devices import drivers, emulator
from docc._target.vendors import VENDORS
from docc.memory import Runtime
from docc.python import native
from docc_testing.fixtures import emulated  # noqa: F401

MIB = 1 << 20


@pytest.fixture(params=["cuda", "rocm"])
def target(request):
    return request.param


@pytest.fixture
def streams(target):
    """Two of the first device, which must end without a fault."""
    driver, handles = drivers.get(VENDORS[target]), [ctypes.c_void_p(), ctypes.c_void_p()]
    for handle in handles:
        assert emulator.library().hipStreamCreateWithFlags(ctypes.byref(handle), 1) == 0
    yield [handle.value for handle in handles]
    for stream in (0, *(handle.value for handle in handles)):
        driver.synchronize(0, stream)


def fill(address, size, value, stream):
    """The stream does it as late as it may."""
    given = ctypes.c_void_p(address), value, ctypes.c_size_t(size), ctypes.c_void_p(stream)
    assert emulator.library().hipMemsetD8Async(*given) == 0


def read(target, block, stream=0, device=0):
    host = np.zeros(block.size, np.uint8)
    drivers.get(VENDORS[target]).download(device, stream, host.ctypes.data, block.addr, block.size)
    return host


@pytest.mark.parametrize(("device", "plain"), [(0, ""), (0, "0"), (1, "0")])
def test_contents_moves_and_leaks(target, device, plain, monkeypatch):
    """HIP's virtual memory is used only on request, and the second device has none."""
    monkeypatch.setenv("DOCC_MEMORY_PLAIN", plain)
    moves = device == 0 and (target == "cuda" or plain == "0")
    before, driver = emulator.live_bytes(), drivers.get(VENDORS[target])
    available = Runtime(target).stats().available_bytes
    with Runtime(target, 48 * MIB, device=device) as rt:
        blocks, data = [rt.malloc(9 * MIB) for _ in range(4)], np.arange(9 * MIB).astype(np.uint8)
        driver.upload(device, 0, blocks[1].addr, data.ctypes.data, data.size)
        rt.free(blocks[0]), rt.free(blocks[2])
        moved = rt.realloc(blocks[1], 20 * MIB)
        np.testing.assert_array_equal(read(target, moved, device=device)[: data.size], data)
        assert (rt.stats().moved_bytes > 0, rt.backend) == (moves, target)
        with pytest.raises(MemoryError):
            rt.malloc(30 * MIB)
    assert emulator.live_bytes() == before
    assert Runtime(target).stats().available_bytes == available


def test_a_stream_reuses_its_own_blocks_at_once_and_anothers_after_its_events(target, streams):
    first, second = streams
    with Runtime(target) as rt:
        with docc.gpu.count() as counters:
            block = rt.malloc(MIB, first)
            fill(block.addr, MIB, 1, first)
            rt.free(block)
            assert rt.malloc(MIB, second).addr != block.addr
            rt.free(again := rt.malloc(MIB, first))
        assert (again.addr, counters.synchronizations) == (block.addr, 0)
        assert rt.malloc(MIB, second).addr == block.addr


def test_a_block_of_two_streams_waits_for_both(target, streams):
    first, second = streams
    with Runtime(target, 2 * MIB) as rt:
        block = rt.malloc(MIB, first)
        read(target, block, first)
        rt.record_stream(block, second)
        fill(block.addr, MIB, 1, second)
        rt.free(block)
        again = rt.malloc(MIB, first)
        fill(again.addr, MIB, 2, first)
        assert (again.addr, rt.stats().n_retries, set(read(target, again, first))) == (block.addr, 1, {2})


def test_the_emulator_would_notice_a_missing_record_stream(target, streams):
    first, second = streams
    with Runtime(target) as rt:
        block = rt.malloc(MIB, first)
        fill(block.addr, MIB, 1, second)
        rt.free(block)
        rt.trim()
        with pytest.raises(RuntimeError, match="freed before"):
            drivers.get(VENDORS[target]).synchronize(0, second)


def test_others_may_have_filled_the_device(target):
    with Runtime(target) as rt, Runtime(target) as other:
        other.free(other.malloc(20 * MIB))
        assert rt.stats().available_bytes < 8172 * MIB
        with pytest.raises(MemoryError, match=r"0 bytes live, 0 bytes reserved, .* capacity 8192.0 MiB"):
            rt.malloc(8180 * MIB)
        assert rt.malloc(1).size == 1


def test_another_device_can_copy_from_the_shared_pool():
    """As PyTorch does it for `tensor.to("cuda:1")`, with one kind of copy for all devices."""
    cuda, data = emulator.library(), np.arange(100, dtype=np.uint8)
    there = docc.gpu.to_device(np.zeros_like(data), device=1)

    def copy(address):
        assert cuda.cuCtxPushCurrent_v2(ctypes.c_void_p(2)) == 0
        status = cuda.cuMemcpyDtoDAsync_v2(*map(ctypes.c_void_p, (there._view.ctypes.data, address, 100, 0)))
        cuda.cuCtxPopCurrent_v2(None)
        return status

    here = docc.gpu.to_device(data)
    assert copy(here._view.ctypes.data) == 0
    np.testing.assert_array_equal(there.get(), data)
    with Runtime("cuda") as paged:
        assert copy(paged.malloc(100).addr) != 0


def test_auto(monkeypatch):
    assert Runtime().backend == "cuda"
    monkeypatch.setenv("OCL_FORCE_MOCK", "1")
    assert (Runtime().backend, Runtime("rocm").backend) == ("mock", "rocm")
    with pytest.raises(RuntimeError, match="no such device"):
        Runtime("cuda", device=5)


def double(x):
    return 2 * x


def test_compiled_code_uses_the_shared_pool_but_not_for_a_graph(target, streams):
    shared, compiled = Runtime.shared(target), native(double, target=target)
    x = docc.gpu.to_device(np.ones(1000), target, stream=streams[0])
    before = shared.stats().live_bytes
    y = compiled(x)
    assert shared.stats().live_bytes == before + 8000
    emulator.library().docc_emulator_set_capturing(0, ctypes.c_void_p(streams[0]), 1)
    z = compiled(x)
    with pytest.raises(RuntimeError, match="being captured"):
        shared.malloc(1, streams[0])
    emulator.library().docc_emulator_set_capturing(0, ctypes.c_void_p(streams[0]), 0)
    assert (y.get() == z.get()).all()
    del y
    assert shared.stats().live_bytes == before


def test_a_block_that_is_freed_during_a_capture_waits_for_the_whole_device(target, streams):
    first, second = streams
    with Runtime(target, 2 * MIB) as rt:
        block = rt.malloc(MIB, first)
        emulator.library().docc_emulator_set_capturing(0, ctypes.c_void_p(first), 1)
        rt.free(block)
        emulator.library().docc_emulator_set_capturing(0, ctypes.c_void_p(first), 0)
        drivers.get(VENDORS[target]).synchronize(0, first)
        assert (rt.malloc(MIB, second).addr, rt.stats().n_retries) == (block.addr, 1)


class FakePluggable:
    """Calls the functions as PyTorch's allocator does."""

    def __init__(self, path, allocate, free):
        library, pointer = ctypes.CDLL(path), ctypes.c_void_p
        self.allocate = ctypes.CFUNCTYPE(pointer, ctypes.c_size_t, ctypes.c_int, pointer)((allocate, library))
        self.free = ctypes.CFUNCTYPE(None, pointer, ctypes.c_size_t, ctypes.c_int, pointer)((free, library))

    def allocator(self):
        return self

    def set_record_stream_fn(self, address):
        self.record_stream = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(address)

    def set_reset_fn(self, address):
        self.empty_cache = ctypes.CFUNCTYPE(None)(address)


@pytest.fixture
def shared(target):
    gc.collect()
    (runtime := Runtime.shared(target)).trim()
    yield runtime
    docc.memory._library.library().docc_memory_set_limits(runtime._pool, 2**62, float("inf"))


@pytest.fixture
def torch(target, shared, monkeypatch):
    installed = []
    memory = SimpleNamespace(CUDAPluggableAllocator=FakePluggable, change_current_allocator=installed.append)
    cuda = SimpleNamespace(
        memory=memory, is_initialized=lambda: bool(installed), current_device=lambda: 0, MemPool=lambda x: x
    )
    version = SimpleNamespace(cuda=target == "cuda", hip=target == "rocm")
    monkeypatch.setitem(
        sys.modules, "torch", SimpleNamespace(cuda=cuda, version=version, installed=installed)
    )
    return sys.modules["torch"]


def test_pytorchs_allocator(torch, target, streams, capfd):
    rt, (first, second) = docc.memory.install_pytorch_allocator(), streams
    (hooks,) = torch.installed
    address, elsewhere = hooks.allocate(MIB, 0, first), hooks.allocate(100, 1, None)
    assert (rt.stats().live_bytes, Runtime.shared(target, device=1).stats().live_bytes) == (MIB, 100)
    assert hooks.allocate(0, 0, first) is None
    drivers.get(VENDORS[target]).synchronize(0, first)
    docc.memory.pytorch_mem_pool()
    hooks.record_stream(address, second), hooks.record_stream(12345, second)
    fill(address, MIB, 1, second)
    hooks.free(address, MIB, 0, first), hooks.free(elsewhere, 100, 1, None)
    other = hooks.allocate(MIB, 0, first)
    assert other != address
    for _ in range(2):
        hooks.free(other, MIB, 0, first)
    assert capfd.readouterr().err.count("not a live block") == 1
    hooks.empty_cache()
    assert rt.stats().reserved_bytes == 0
    with pytest.raises(RuntimeError, match="too late"):
        docc.memory.install_pytorch_allocator()


def test_pytorchs_mem_pool_gets_null_when_it_is_full(torch, shared):
    hooks = docc.memory.pytorch_mem_pool(capacity=30 * MIB)
    segment = hooks.allocate(20 * MIB, 0, None)
    assert (shared.stats().live_bytes, hooks.allocate(20 * MIB, 0, None)) == (20 * MIB, None)
    hooks.free(segment, 20 * MIB, 0, None)
    assert not torch.installed and not shared.stats().live_bytes


def test_cupys_allocator(target, shared, streams, monkeypatch):
    allocators = []
    cuda = SimpleNamespace(
        runtime=SimpleNamespace(is_hip=target == "rocm", getDevice=lambda: 0),
        get_current_stream=lambda: SimpleNamespace(ptr=streams[0]),
        UnownedMemory=lambda *given: given,
        MemoryPointer=lambda memory, _offset: memory,
        set_allocator=allocators.append,
    )
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    with docc.memory.install_cupy_allocator(4 * MIB) as rt, rt.record() as trace:
        memory = allocators[0](500)
        with pytest.raises(MemoryError):
            allocators[0](5 * MIB)
        del memory
    assert [(event.kind, event.size, event.stream) for event in trace.events] == [
        (kind, 500, streams[0]) for kind in ("malloc", "free")
    ]
    allocators[0](500)
