"""A pool of device memory, and a way to know before a job starts whether it fits. See docs/memory.md."""

from docc.memory._admission import Decision, Prediction
from docc.memory._hooks import install_cupy_allocator, install_pytorch_allocator, pytorch_mem_pool
from docc.memory._library import library_path
from docc.memory._pipeline import Pipeline, Plan
from docc.memory._pool import Block, Stats
from docc.memory._runtime import Runtime
from docc.memory._trace import Trace

__all__ = [
    "Block",
    "Decision",
    "Pipeline",
    "Plan",
    "Prediction",
    "Runtime",
    "Stats",
    "Trace",
    "install_cupy_allocator",
    "install_pytorch_allocator",
    "library_path",
    "pytorch_mem_pool",
]
