"""Takes other libraries' device arrays in place."""

import contextlib
import functools
import sys
from typing import Any

import numpy as np

from docc._jit.devices import dlpack, drivers
from docc._jit.devices.arrays import DeviceArray, Location, Resident, plain_stream
from docc._target.vendors import VENDORS, Vendor

_CUDA_MANAGED = 13
_BY_DEVICE_TYPE = {vendor.dlpack_device: vendor for vendor in VENDORS.values()} | {
    _CUDA_MANAGED: VENDORS["cuda"]
}


@functools.lru_cache
def _package(kind: type) -> str:
    """The package of the type, or that of a base which we know."""
    names = [each.__module__.partition(".")[0] for each in kind.__mro__]
    return next((name for name in names if name in ("cupy", "torch", "numba")), names[0])


def library_of(value: object) -> str:
    kind: type = type(value)
    return _package(kind)


def current_stream(library: str, device: int) -> tuple[int | None, object]:
    """The stream on which the library's next operation would run, and the object that owns it."""
    if library == "torch":  # Its streams last for good, and making an object for one takes microseconds.
        return plain_stream(sys.modules["torch"]._C._cuda_getCurrentRawStream(device)), None
    if library == "cupy":
        stream = sys.modules["cupy"].cuda.get_current_stream(device)
        return plain_stream(stream.ptr), stream
    return None, None


def _location(value: Any, interface: dict[str, Any] | None, vendor: Vendor, device: int) -> Location:
    """Results are freed on the stream of their call, so that must be one which can be kept alive."""
    stream, owner = current_stream(library_of(value), device)
    if stream is not None:
        return Location(vendor, device, stream, owner)
    if interface is None:
        return Location(vendor, device, 0, is_borrowed=True)
    stream, owner = plain_stream(interface.get("stream")), getattr(value, "stream", None)
    if stream and owner is None:
        drivers.get(vendor).synchronize(device, stream)
        stream = None
    return Location(vendor, device, stream, owner, is_borrowed=stream is None)


def device_view(value: Any) -> Any:
    """For an array on a GPU, its device view. Anything else as it is."""
    if isinstance(value, DeviceArray):
        return np.asarray(Resident(value._view.__array_interface__, value._location, value, value))
    if isinstance(value, np.ndarray | type):
        return value
    kind, device = value.__dlpack_device__() if hasattr(type(value), "__dlpack_device__") else (None, 0)
    if kind is not None and kind not in _BY_DEVICE_TYPE:
        return value
    vendor, library = _BY_DEVICE_TYPE.get(kind or 0, VENDORS["cuda"]), library_of(value)
    if library == "torch" and kind is not None and (value.requires_grad or value.is_conj() or value.is_neg()):
        raise TypeError(
            "A tensor with a gradient or a lazy sign cannot be passed. Use detach() or resolve_conj()."
        )
    interface = getattr(value, "__cuda_array_interface__", None) if vendor.has_array_interface else None
    if kind is None and not isinstance(interface, dict):
        return value
    if interface is not None and interface.get("mask") is not None:
        raise TypeError("A masked device array cannot be passed.")
    if kind is None and interface is not None and interface["data"][0]:
        device = drivers.get(vendor).device_of(interface["data"][0])
    location, keeps = _location(value, interface, vendor, device), value
    if interface is None:
        with sys.modules["torch"].cuda.device(device) if library == "torch" else contextlib.nullcontext():
            keeps = dlpack.request(value, location.stream or vendor.dlpack_default_stream)
        interface = dlpack.interface(keeps)
        if library in ("jax", "jaxlib"):  # Its arrays never change, but its capsules have no flags.
            interface["data"] = interface["data"][0], True
    return np.asarray(Resident(interface, location, keeps, value))
