"""Makes the shared pools the allocators of PyTorch and CuPy."""

import ctypes
import functools
import importlib
import weakref
from typing import Any

from docc._target import vendors
from docc.memory import _pool
from docc.memory._library import library, library_path
from docc.memory._runtime import Runtime

# PyTorch does not keep alive the allocator of a MemPool.
_allocators: list[Any] = []


def _import(name: str, title: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise RuntimeError(f"{title} is needed, and does not import: {error}") from error


def _gpu_torch() -> tuple[Any, str]:
    """PyTorch, and the backend for its GPUs."""
    torch = _import("torch", "PyTorch")
    if not (torch.version.cuda or torch.version.hip):
        raise RuntimeError(
            f"PyTorch {torch.__version__} is built for the CPU only, and has no GPU allocator."
        )
    return torch, vendors.of_torch(torch).target


def _pluggable(torch: Any, given: Any, function: str) -> Any:
    library().docc_memory_torch_configure(given, ctypes.sizeof(given))
    _allocators.append(
        torch.cuda.memory.CUDAPluggableAllocator(library_path(), function, "docc_memory_torch_free")
    )
    return _allocators[-1]


def install_pytorch_allocator(
    capacity: float | None = None, *, device: int = 0, slack: float = _pool.SLACK
) -> Runtime:
    """Makes all of PyTorch's GPU memory come from the shared pools, and gives that of `device`.

    It must come before anything uses the GPU. PyTorch's own statistics and CUDA graphs then do not work.
    """
    torch, backend = _gpu_torch()
    if torch.cuda.is_initialized():
        raise RuntimeError(
            "It is too late to install the allocator, as PyTorch has already used the GPU. "
            "Call this before anything else, or use pytorch_mem_pool()."
        )
    allocator = _pluggable(torch, _pool.options(backend, device, capacity, slack), "docc_memory_torch_alloc")
    for setter, name in (("set_record_stream_fn", "record_stream"), ("set_reset_fn", "empty_cache")):
        function = ctypes.cast(getattr(library(), f"docc_memory_torch_{name}"), ctypes.c_void_p)
        getattr(allocator.allocator(), setter)(function.value)
    torch.cuda.memory.change_current_allocator(allocator)
    return Runtime.shared(backend, device=device)


def pytorch_mem_pool(capacity: float | None = None, *, slack: float = _pool.SLACK) -> Any:
    """A pool for `torch.cuda.use_mem_pool`. PyTorch's cache and statistics stay, over the shared pool."""
    torch, backend = _gpu_torch()
    given = _pool.options(backend, torch.cuda.current_device(), capacity, slack)
    return torch.cuda.MemPool(_pluggable(torch, given, "docc_memory_torch_alloc_segment").allocator())


class _Owner:
    """Frees a block when it goes, and until then keeps the block's stream."""

    def __init__(self, runtime: Runtime, size: int, stream: Any) -> None:
        self.block = runtime.malloc(size, stream)
        weakref.finalize(self, lambda block, _stream: runtime.free(block), self.block, stream).atexit = False


def install_cupy_allocator(capacity: float | None = None, *, slack: float = _pool.SLACK) -> Runtime:
    """Makes CuPy's new arrays come from the shared pools, and gives that of its current device."""
    cupy = _import("cupy", "CuPy")
    cuda, backend = cupy.cuda, vendors.of_cupy(cupy).target

    @functools.cache
    def runtime(device: int) -> Runtime:
        given, shared = (
            _pool.options(backend, device, capacity, slack),
            Runtime.shared(backend, device=device),
        )
        library().docc_memory_set_limits(shared._pool, given.capacity, given.slack)
        return shared

    def allocate(size: int) -> Any:
        device = cuda.runtime.getDevice()
        owner = _Owner(runtime(device), size, cuda.get_current_stream())
        return cuda.MemoryPointer(cuda.UnownedMemory(owner.block.addr, size, owner, device), 0)

    runtime(device := cuda.runtime.getDevice())
    cuda.set_allocator(allocate)
    return Runtime.shared(backend, device=device)
