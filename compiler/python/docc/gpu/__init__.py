"""Device arrays that need no other library, and the counters of the GPU emulator."""

from docc._jit.devices.arrays import DeviceArray, to_device
from docc._jit.devices.emulator import Counters, count

__all__ = ["Counters", "DeviceArray", "count", "to_device"]
