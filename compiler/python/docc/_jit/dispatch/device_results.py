"""Gives results that stay on a GPU back as arrays of the caller's library."""

import functools
import sys
from typing import TYPE_CHECKING, Any

from docc import _core, _options
from docc._jit.devices.arrays import DeviceArray, Resident
from docc._jit.devices.foreign import current_stream, library_of
from docc._jit.dispatch.compiled import Compiled

if TYPE_CHECKING:
    from docc._staging.trace.inputs import Inputs
    from docc._staging.trace.state import Trace
    from docc._staging.trace.traced import Traced


class _Copier(Compiled):
    """Copies an array into C order, on its device."""

    def __init__(self, target: str) -> None:
        super().__init__("copy", _options.parse({"target": target}, stacklevel=1))
        _core.set_arity(self, 1)

    def _trace(self, arguments: tuple[Any, ...], trace: "Trace", inputs: "Inputs") -> "Traced":
        from docc._staging.ops import views
        from docc._staging.trace.traced import trace_body

        return trace_body(trace, inputs, ["array"], arguments, lambda given: views.copy(*given))


_copier = functools.cache(_Copier)


def _copied(array: DeviceArray) -> DeviceArray:
    copy: DeviceArray = _copier(array._location.vendor.target)(array)
    return copy


def _writable(array: DeviceArray, source: Resident | None) -> DeviceArray:
    """Other libraries ignore or refuse the read-only flag, so memory that must not change is copied."""
    elements = array._view
    if elements.flags.writeable:
        return array
    if source is not None and source.is_read_only:
        return _copied(array)
    # Only the view is read-only, as a diagonal is in NumPy. In those libraries it is writable.
    interface = elements.__array_interface__ | {"data": (elements.ctypes.data, False)}
    return DeviceArray(interface, array._location, elements)


def like(model: Any, array: DeviceArray, source: Resident | None = None) -> Any:
    """The array as one of the model's library, if that offers a way. `source` is what it is a view of."""
    library = library_of(model)
    if library == "numba":
        return sys.modules["numba"].cuda.as_cuda_array(_writable(array, source), sync=False)
    get_namespace = getattr(model, "__array_namespace__", None)
    namespace = get_namespace() if get_namespace else sys.modules.get(library)
    if not hasattr(namespace, "from_dlpack"):
        return array
    has_negative_stride = min(array._view.strides, default=0) < 0  # PyTorch has no such views.
    array = _copied(array) if has_negative_stride else _writable(array, source)
    given: object = array
    if library == "torch":  # It takes a capsule much faster than it asks for one.
        given = array.__dlpack__(stream=current_stream(library, array._location.device)[0])
    return namespace.from_dlpack(given)  # type: ignore[union-attr]
