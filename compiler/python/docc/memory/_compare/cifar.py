"""Reads the training images of CIFAR-10, in either of its published forms."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from docc._jit.devices.arrays import Array

_PIXELS = 3 * 32 * 32


class _ArraysOnly(pickle.Unpickler):
    """A pickle could otherwise run any code."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("numpy") and name in ("ndarray", "dtype", "_reconstruct"):
            return np.empty(0).__reduce__()[0] if name == "_reconstruct" else getattr(np, name)
        if (module, name) == ("_codecs", "encode"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it refers to {module}.{name}")


def _read_file(path: Path) -> tuple[Array, Array]:
    try:
        if path.suffix == ".bin":
            records = np.fromfile(path, np.uint8).reshape(-1, 1 + _PIXELS)
            images, labels = records[:, 1:], records[:, 0].astype(np.int64)
        else:
            with path.open("rb") as file:
                content = _ArraysOnly(file, encoding="bytes").load()
            images, labels = np.asarray(content[b"data"], np.uint8), np.array(content[b"labels"], np.int64)
        if labels.min() < 0 or labels.max() > 9:
            raise ValueError("a label is not from 0 to 9")
        return images.reshape(len(labels), 3, 32, 32), labels
    except Exception as error:
        raise ValueError(f"{path} is not a batch of CIFAR-10: {error}") from None


def read(folder: Path) -> tuple[Array, Array]:
    """Images of bytes, and labels."""
    for pattern in ("", "cifar-10-batches-*/"):
        for suffix in (".bin", ""):
            if paths := sorted(folder.glob(f"{pattern}data_batch_[1-5]{suffix}")):
                images, labels = zip(*map(_read_file, paths), strict=True)
                return np.concatenate(images), np.concatenate(labels)
    raise ValueError(f"{folder} has no data_batch_1 or data_batch_1.bin of CIFAR-10")


def synthetic(count: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.integers(256, size=(count, 3, 32, 32), dtype=np.uint8), rng.integers(10, size=count)
