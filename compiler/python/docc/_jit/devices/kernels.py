"""The kernels of one source file, built and loaded for each device that runs them."""

from docc import _core
from docc._jit.devices import drivers, emulator, jit
from docc._jit.toolchain import cache
from docc._target.vendors import Vendor, warp_width


def build(vendor: Vendor, name: str, source: str, architecture: str) -> str:
    """The path of what the driver loads."""
    if emulator.is_chosen():
        text = emulator.translation_unit(source, warp_width(architecture), vendor.macros)
        return cache.library(f"{name}_emulated", text, lambda: text).library
    compiler = jit.get(vendor, architecture)
    flags = compiler.flags(architecture)
    key = f"{compiler.identity} {flags}"
    suffixes = compiler.suffixes(flags)
    return cache.binary(
        f"{name}_{architecture}", key, source, suffixes, lambda path: compiler.compile(path, flags)[0]
    ).library


class Kernels:
    """They are built at once, for the named or the current device."""

    def __init__(self, vendor: Vendor, name: str, source: str) -> None:
        self._vendor, self._name, self.source = vendor, name, source
        self._modules: dict[tuple[_core.GpuDriver, int], _core.GpuModule] = {}
        self._paths: dict[tuple[str, bool], str] = {}
        self._path(self._architecture(None))

    def _architecture(self, device: int | None) -> str:
        if named := self._vendor.named_architecture():
            return named
        driver = drivers.get(self._vendor)
        return driver.architecture(driver.current_device() if device is None else device)

    def _path(self, architecture: str) -> str:
        key = architecture, emulator.is_chosen()
        if key not in self._paths:
            self._paths[key] = build(self._vendor, self._name, self.source, architecture)
        return self._paths[key]

    def module(self, driver: _core.GpuDriver, device: int) -> _core.GpuModule:
        if (driver, device) not in self._modules:
            architecture = self._architecture(device)
            path = self._path(architecture)
            try:
                loaded = driver.load(device, path, warp_width(architecture))
            except RuntimeError as error:
                if (actual := driver.architecture(device)) != architecture:
                    error.add_note(
                        f"{self._vendor.arch_variable} names {architecture}, but the GPU is {actual}."
                    )
                else:
                    error.add_note("The driver may be older than the run-time compiler.")
                raise
            self._modules.setdefault((driver, device), loaded)
        return self._modules[driver, device]
