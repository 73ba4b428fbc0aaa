"""Where one call runs, and what the user is told about its cost."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from docc import _core
from docc._errors import DoccPerformanceWarning, SourceLine
from docc._jit.devices.arrays import Location

_LOST = "Device residency is lost there: its arrays are copied to the host and back."


class Placement(NamedTuple):
    """compiler/bindings reads these fields."""

    driver: _core.GpuDriver
    device: int
    stream: int
    modules: Sequence[_core.GpuModule]
    """One for each function of the call."""
    resident: Sequence[bool]
    """For each array, whether it is on the device."""
    report: Callable[[str, bool, tuple[int, int] | None], None]
    waits: bool = False
    """Whether the work must be done when the call returns."""
    convert: Callable[[Any], Any] | None = None
    """Makes what the caller gets of each array, if results stay on the device."""


def join(driver: _core.GpuDriver, locations: Sequence[Location]) -> tuple[Location, bool]:
    """Where a call with arrays of one device runs, and whether it must be done when it returns.

    Waits for their other streams.
    """
    first = locations[0]
    if first.stream is not None and not first.is_borrowed and locations.count(first) == len(locations):
        return first, False
    default = Location(first.vendor, first.device, 0)
    own = next((each for each in locations if each.stream is not None), default)
    others = {each.stream for each in locations} - {own.stream}
    for stream in others - {None}:
        driver.synchronize(own.device, stream or 0)
    return own._replace(is_borrowed=False), bool(others) or any(each.is_borrowed for each in locations)


class Reporter:
    """Gives each warning once."""

    def __init__(self, name: str, places: Sequence[tuple[tuple[SourceLine, ...], str, str]] = ()) -> None:
        self._name, self._places = name, places
        self._given: set[object] = set()

    def _is_new(self, warning: object) -> bool:
        is_new = warning not in self._given
        self._given.add(warning)
        return is_new

    def __call__(self, host_arrays: str, error: str, copied: bool, host_work: tuple[int, int] | None) -> None:
        """`host_arrays` says which arrays are on the host. `host_work` is a file's number and a line."""
        if error:
            raise RuntimeError(f"The GPU failed in {self._name}: {error}")
        if host_work and self._is_new(host_work):
            self._warn_of_host_work(*host_work)
        if copied and self._is_new("copies"):
            warnings.warn(
                f"{self._name} {host_arrays}, which are copied to the GPU and back in every call. "
                "Arrays that are on the device are used in place.",
                DoccPerformanceWarning,
                stacklevel=2,
            )

    def _warn_of_host_work(self, file: int, line: int) -> None:
        cause = (
            "as it calls Python, or is a loop that rebinds an array or whose steps may depend on each other"
        )
        if not line:
            message = f"A part of {self._name} runs on the host, {cause}. {_LOST}"
            warnings.warn(message, DoccPerformanceWarning, stacklevel=3)
            return
        _, filename, function = self._places[file]
        message = f"Line {line} of {function} runs on the host, {cause}. {_LOST}"
        warnings.warn_explicit(message, DoccPerformanceWarning, filename, line)
