"""Decides where each call of a GPU variant runs, from its arrays."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc import _core
from docc._errors import SourceLine
from docc._jit.devices import arrays, drivers
from docc._jit.devices.arrays import Array, DeviceArray, Location, Resident
from docc._jit.devices.kernels import Kernels
from docc._jit.devices.placement import Placement, Reporter, join
from docc._jit.dispatch.device_results import like
from docc._options import Options
from docc._target.vendors import VENDORS


def _result(location: Location, model: object, given: Sequence[Array], array: Array) -> Any:
    found = arrays.resident(array)
    if found is not None and any(array is each for each in given):
        return found.original
    if found is None and not _core.is_new_array(array):
        return like(model, arrays.upload(array, location))
    return like(model, DeviceArray(array.__array_interface__, location, array), found)


class Launcher:
    def __init__(
        self,
        name: str,
        library: str,
        options: Options,
        places: Sequence[tuple[tuple[SourceLine, ...], str, str]],
    ) -> None:
        self._name, self._options, self._reporter = name, options, Reporter(name, places)
        self._vendor = VENDORS[options.target]
        self.kernels = Kernels(self._vendor, name, _core.kernel_source(library))

    def _check(self, arguments: Sequence[Any], residents: Sequence[Resident]) -> None:
        if not self._options.device_residency:
            raise TypeError(f"{self._name} got an array that is on a GPU, but has device_residency=False.")
        if any(isinstance(x, np.ndarray) and not arrays.resident(x) for x in arguments):
            raise TypeError(
                f"{self._name} got both host arrays and device arrays. One call takes only one kind."
            )
        device = residents[0].location.device
        if any(x.location.vendor is not self._vendor or x.location.device != device for x in residents):
            places = sorted({f"{each.location.vendor.target}:{each.location.device}" for each in residents})
            raise TypeError(
                f"{self._name} runs on one {self._vendor.target} device, "
                f"but got arrays on {' and '.join(places)}."
            )

    def place(self, arguments: Sequence[Any], given: Sequence[Array]) -> Placement:
        """`given` has all arrays that the call reads, also through objects and globals."""
        found = list(map(arrays.resident, given))
        residents = [each for each in found if each is not None]
        if residents:
            self._check(arguments, residents)
        driver = drivers.get(self._vendor)
        locations = [each.location for each in residents]
        own, waits = join(driver, locations or [Location(self._vendor, driver.current_device(), 0)])
        convert = functools.partial(_result, own, residents[0].original, given) if residents else None
        cause = "uses NumPy arrays beside its arguments" if residents else "was given NumPy arrays"
        return Placement(
            driver,
            own.device,
            own.stream or 0,
            [self.kernels.module(driver, own.device)],
            [each is not None for each in found],
            functools.partial(self._reporter, cause),
            waits,
            convert,
        )
