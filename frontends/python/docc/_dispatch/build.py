"""Takes IR to a shared library, by way of the caches."""

import functools
import os
import time

from docc import _core
from docc._build import cache, cpu
from docc._dispatch.stamps import stamp
from docc._options import Options

MATH_LIBRARY = os.path.join(os.path.dirname(_core.__file__), "libdocc_sleef.so")


@functools.cache
def _compiler_identity() -> tuple[int, int]:
    return stamp(_core.__file__)


def library(name: str, function: _core.Function, options: Options) -> str:
    """The path of the library. The IR has all that the function, its callees and constants contribute."""
    settings = options._replace(debug_dump=False, fallback=False)
    key = f"{_compiler_identity()}\n{settings}\n{function}"
    host = cpu.host()
    for_compiler = options.for_compiler(host.level, (host.l1_bytes, host.l2_bytes, host.l3_bytes))
    optimized = (
        _dump_passes(cache.dump_folder(name, key), function, for_compiler) if options.debug_dump else None
    )

    def generate() -> str:
        return _core.emit_c(optimized or _core.optimize(function, for_compiler, None), for_compiler)

    return cache.library(name, key, generate).library


def _dump_passes(folder: str, function: _core.Function, options: _core.Options) -> _core.Function:
    times: list[str] = []
    start = time.perf_counter()

    def write(stage: str, result: _core.Function) -> None:
        nonlocal start
        name = f"{len(times):02}-{stage}"
        times.append(f"{(time.perf_counter() - start) * 1e3:9.2f} ms  {name}\n")
        with open(os.path.join(folder, name + ".ir"), "w") as file:
            file.write(str(result))
        start = time.perf_counter()

    write("traced", function)
    optimized = _core.optimize(function, options, write)
    with open(os.path.join(folder, "times.txt"), "w") as file:
        file.writelines(times[1:])
    return optimized
