"""The kinds of array that a call can be given."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from docc._jit.devices import arrays, drivers, emulator
from docc._target.vendors import VENDORS


class UnavailableError(Exception):
    """A test cannot run here."""


class Library(NamedTuple):
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait: Callable[[], None]

    def there(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(self.upload(x) if isinstance(x, np.ndarray) else x for x in values)

    def here(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self.here, value))
        return value if value is None or np.isscalar(value) else self.download(value)


def load(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise UnavailableError(f"{name} does not import: {error}") from None


def numpy(_target: str) -> Library:
    return Library(lambda x: x, np.asarray, lambda: None)


def own(target: str) -> Library:
    driver = drivers.get(VENDORS[target])
    return Library(
        lambda x: arrays.to_device(x, target), arrays.DeviceArray.get, lambda: driver.synchronize(0, 0)
    )


def cupy(_target: str) -> Library:
    if emulator.is_chosen():
        raise UnavailableError("CuPy needs a real GPU")
    module = load("cupy")
    return Library(module.asarray, module.ndarray.get, lambda: module.cuda.get_current_stream().synchronize())


def torch(_target: str) -> Library:
    module = load("torch")
    if emulator.is_chosen() or not module.cuda.is_available():
        raise UnavailableError("PyTorch has no real GPU")
    return Library(lambda x: module.from_numpy(x).cuda(), lambda x: x.cpu().numpy(), module.cuda.synchronize)


def assert_close(got: Any, want: Any) -> None:
    if isinstance(want, tuple):
        for a, b in zip(got, want, strict=True):
            assert_close(a, b)
    elif want is not None:
        got, want = np.asarray(got), np.asarray(want)
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise AssertionError(f"{got.dtype}{got.shape} for {want.dtype}{want.shape}")
        tolerance = 0 if want.dtype.kind in "biu" else 1e-10 if want.real.itemsize == 8 else 1e-4
        np.testing.assert_allclose(
            got, want, rtol=tolerance, atol=tolerance * np.abs(want).mean() if tolerance else 0
        )
