"""Arrays on a device.

Inside docc such an array is a *device view*: a NumPy array with the device's address, whose elements must
never be touched, and whose base is a `Resident`.
"""

from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from docc._jit.devices import dlpack, drivers
from docc._target.vendors import VENDORS, Vendor

Array: TypeAlias = np.ndarray[Any, Any]

# NumPy would allocate for an array whose address is null.
_EMPTY_ADDRESS = 256


class Location(NamedTuple):
    vendor: Vendor
    device: int
    stream: int | None
    """That which the array's next use must follow. None if there is nothing to wait for."""
    stream_owner: object = None
    """Keeps the stream alive."""
    is_borrowed: bool = False
    """Whether the array's library may go on to use it on another stream."""


def plain_stream(stream: int | None) -> int | None:
    """The array protocols call the default stream 1."""
    return 0 if stream == 1 else stream


class Resident:
    """`original` is what the user has for this array, if anything, and `keeps` holds the memory."""

    def __init__(
        self, interface: dict[str, Any], location: Location, keeps: object, original: object = None
    ) -> None:
        address, read_only = interface["data"]
        self.__array_interface__ = {
            "data": (address or _EMPTY_ADDRESS, read_only),
            "version": 3,
            "shape": interface["shape"],
            "strides": interface.get("strides"),
            "typestr": interface["typestr"],
        }
        # Attributes go in this order, and memory is freed on its stream.
        self.keeps, self.original, self.location = keeps, original, location

    @property
    def is_read_only(self) -> bool:
        return bool(self.__array_interface__["data"][1])


def resident(array: Any) -> Resident | None:
    """Not None for a device view, and for what NumPy derives from one."""
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, Resident) else None


def on_host(array: Any) -> Any:
    """A copy of a device view's elements. Anything else as it is."""
    if (found := resident(array)) is None:
        return array
    vendor, device, stream, *_ = found.location
    low, high = np.lib.array_utils.byte_bounds(array) if array.size else (array.ctypes.data,) * 2
    copy = np.empty(high - low, np.uint8)
    drivers.get(vendor).download(device, stream or 0, copy.ctypes.data, low, high - low)
    return np.ndarray(array.shape, array.dtype, copy, array.ctypes.data - low, array.strides)


def upload(array: Array, location: Location) -> "DeviceArray":
    dense, driver = array if array.flags.forc else array.copy("K"), drivers.get(location.vendor)
    memory = driver.allocate(location.device, location.stream or 0, dense.nbytes)
    driver.upload(location.device, location.stream or 0, memory.address, dense.ctypes.data, dense.nbytes)
    return DeviceArray(dense.__array_interface__ | {"data": (memory.address, False)}, location, memory)


def to_device(array: Any, target: str = "cuda", *, device: int = 0, stream: int = 0) -> "DeviceArray":
    """A copy of a NumPy array on a GPU, or on the emulator. Calls that take it run on `stream`."""
    if target not in VENDORS:
        raise ValueError(f"target={target!r} is not allowed. Use 'cuda' or 'rocm'.")
    array = np.asarray(array)
    if array.dtype.kind not in "biufc" or not array.dtype.isnative:
        raise TypeError(f"An array of {array.dtype} cannot go to a GPU.")
    return upload(array, Location(VENDORS[target], device, plain_stream(stream)))


def _is_plain_subscript(part: object) -> bool:
    return type(part) in (int, slice) or isinstance(part, np.integer)


class DeviceArray:
    """An array on a GPU, which other libraries take through DLPack or `__cuda_array_interface__`."""

    __module__ = "docc.gpu"

    def __init__(self, interface: dict[str, Any], location: Location, keeps: object) -> None:
        self._view: Array = np.asarray(Resident(interface, location, keeps))
        self._location = location

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._view.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._view.dtype)

    def get(self) -> Array:
        """A NumPy array with the same elements, once the work on the array's stream is done."""
        copy: Array = on_host(self._view)
        return copy if copy.flags.forc else copy.copy("K")

    def __getitem__(self, key: Any) -> "DeviceArray":
        """A view, for integers, slices, None and `...`."""
        parts = key if isinstance(key, tuple) else (key,)
        if not all(part is None or part is ... or _is_plain_subscript(part) for part in parts):
            raise TypeError("A DeviceArray takes only integers, slices, None and ... as subscripts.")
        view = self._view[parts if ... in parts else (*parts, ...)]
        return DeviceArray(view.__array_interface__, self._location, self._view)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("A DeviceArray is on a GPU. Its get() method copies it to the host.")

    def __reduce__(self) -> NoReturn:
        raise TypeError("A DeviceArray cannot be copied or pickled. Its get() method gives a NumPy array.")

    def __repr__(self) -> str:
        vendor, device, *_ = self._location
        return f"<DeviceArray {self.dtype}{list(self.shape)} on {vendor.target}:{device}>"

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not (vendor := self._location.vendor).has_array_interface:
            raise AttributeError(f"An array on an {vendor.maker} GPU has only DLPack.")
        interface = self._view.__array_interface__ | {"stream": self._location.stream or 1}
        return interface if self._view.size else interface | {"data": (0, False)}

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._location.vendor.dlpack_device, self._location.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> object:
        """A read-only array needs a `max_version` of 1 or more, as only those capsules can say so."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("A DeviceArray is exported only as it is. Its get() method copies it.")
        vendor, device, own, *_ = self._location
        if stream != -1 and plain_stream(stream or 0) != own:
            drivers.get(vendor).synchronize(device, own or 0)
        return dlpack.capsule(self._view, self.__dlpack_device__(), max_version)
