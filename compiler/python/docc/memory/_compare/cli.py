"""The command line."""

import argparse
import importlib.util
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from docc.memory._compare import cifar


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m docc.memory", description="Trains ResNet-18 with and without the memory runtime."
    )
    parser.add_argument("--compare", action="store_true", required=True)
    parser.add_argument(
        "--cpu",
        action="store_true",
        help="train on the CPU, and replay the allocations; OCL_FORCE_MOCK=1 does too",
    )
    parser.add_argument(
        "--dataset", default="synthetic", help="synthetic (the default), or a folder with CIFAR-10"
    )
    parser.add_argument("--batches", type=int, default=8, metavar="N", help="default: %(default)s")
    parser.add_argument("--batch-size", type=int, default=128, metavar="N", help="default: %(default)s")
    return parser


def _table(rows: list[dict[str, str]]) -> str:
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    return "\n".join(
        "  ".join(
            row[name].rjust(width) if i else row[name].ljust(width)
            for i, (name, width) in enumerate(widths.items())
        )
        for row in ({name: name for name in widths}, *rows)
    )


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if options.batches < 1 or options.batch_size < 1:
        parser.error("--batches and --batch-size must be 1 or more")
    folder = None if options.dataset == "synthetic" else Path(options.dataset)
    try:
        if folder:
            cifar.read(folder)
    except ValueError as error:
        parser.error(str(error))
    if not importlib.util.find_spec("torch"):
        parser.error('this needs PyTorch. Run pip install "docc-ng[torch]"')
    from docc.memory._compare import rows, training

    on_cpu = options.cpu or os.environ.get("OCL_FORCE_MOCK") == "1"
    if not on_cpu and not importlib.import_module("torch").cuda.is_available():
        parser.error("PyTorch finds no GPU. Add --cpu to replay the allocations without one")
    job, found = training.Job(folder, options.batches, options.batch_size), []
    where = "on the CPU; their allocations are replayed" if on_cpu else "on the GPU"
    print(
        f"ResNet-18, {job.batches} steps of {job.batch_size} images ({options.dataset}) {where}.\n",
        flush=True,
    )
    for measure in [rows.replayed] if on_cpu else [rows.with_pytorch, rows.with_runtime]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            found += process.submit(measure, job).result()
    print(_table(found))
