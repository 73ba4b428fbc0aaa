"""Installs libdocc_memory, its header and its pkg-config file."""

import argparse
import os
import runpy
import shutil
from pathlib import Path

_VERSION_FILE = Path(__file__).parents[3] / "compiler/python/docc/_version.py"
_PKG_CONFIG = """prefix=${{pcfiledir}}/../..

Name: docc-memory
Description: A pool of device memory, and a planner of lifetimes
Version: {version}
Cflags: -I${{prefix}}/include
Libs: -L${{prefix}}/lib -ldocc_memory
"""


def install(prefix: Path) -> None:
    (prefix / "include").mkdir(parents=True, exist_ok=True)
    (prefix / "lib/pkgconfig").mkdir(parents=True, exist_ok=True)
    for folder, name in (("include", "docc_memory.h"), ("lib", "libdocc_memory.so")):
        # Overwriting a library in place would crash the processes that have it loaded.
        (prefix / folder / name).unlink(missing_ok=True)
        shutil.copyfile(Path(__file__).with_name(name), prefix / folder / name)
    version = runpy.run_path(str(_VERSION_FILE))["__version__"]
    (prefix / "lib/pkgconfig/docc-memory.pc").write_text(_PKG_CONFIG.format(version=version))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tools/bazel run //compiler/runtime/memory:install --", description=__doc__
    )
    parser.add_argument("prefix", type=Path, help="such as ~/.local")
    try:
        install(Path(os.environ.get("BUILD_WORKING_DIRECTORY", ""), parser.parse_args().prefix))
    except OSError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
