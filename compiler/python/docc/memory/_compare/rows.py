"""The rows of the table. Each function runs in a process of its own."""

import statistics
from collections.abc import Sequence

import torch

from docc.memory import Runtime, Stats, Trace, install_pytorch_allocator
from docc.memory._compare import caching_model
from docc.memory._compare.training import Job, Step, train

Row = dict[str, str]


def _row(name: str, live: int, reserved: int, stats: Stats | None, steps: Sequence[Step] = ()) -> Row:
    row = {
        "allocator": name,
        "torch_peak_alloc_MiB": f"{live / 2**20:.1f}",
        "peak_reserved_MiB": f"{reserved / 2**20:.1f}",
        "reserved/alloc": f"{reserved / live:.3f}",
        "moved_MiB": f"{stats.moved_bytes / 2**20:.0f}" if stats else "-",
        "ocl_n_oom_actual": str(stats.n_oom) if stats else "-",
    }
    if steps:
        row["step_ms"] = f"{statistics.median(step.seconds for step in steps) * 1e3:.1f}"
        row["last_loss"] = f"{steps[-1].loss:.4f}"
    return row


def with_pytorch(job: Job) -> list[Row]:
    steps = train(job, "cuda")
    return [_row("PyTorch", torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved(), None, steps)]


def with_runtime(job: Job) -> list[Row]:
    runtime = install_pytorch_allocator()
    steps, stats = train(job, "cuda"), runtime.stats()
    return [_row("docc.memory", stats.peak_live_bytes, stats.peak_reserved_bytes, stats, steps)]


def replayed(job: Job) -> list[Row]:
    trace = Trace.from_torch(train, job, "cpu")
    with Runtime("mock") as runtime:
        runtime.replay(trace)
        stats = runtime.stats()
    return [
        _row(
            "PyTorch (a model of its policy)",
            trace.peak_live_bytes,
            caching_model.peak_reserved_bytes(trace),
            None,
        ),
        _row("docc.memory (mock)", stats.peak_live_bytes, stats.peak_reserved_bytes, stats),
    ]
