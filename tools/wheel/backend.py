"""The build backend (PEP 517 and PEP 660) through which pip builds //:wheel with the locked Bazel."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

# pip learns `requires-python` only from this module, whose imports need tomllib.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("error: docc-ng needs Python 3.11 or newer.")

from tools.bootstrap import errors, launcher
from tools.wheel import archive, sdist
from tools.wheel.project import read_project

Settings = Mapping[str, object] | None

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# The first holds the native libraries, and finds the other parts of docc. Type checkers need the second too.
_IMPORT_ROOTS = (Path("compiler/python"), Path("frontends/python"))


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """Writes the sdist, and returns its name."""
    return sdist.write_sdist(Path.cwd(), Path(sdist_directory)).name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    """Writes the .dist-info folder, which lets pip resolve requirements before anything is compiled."""
    project = read_project(Path.cwd())
    for name, content in archive.dist_info(project, archive.wheel_tag(_PYTHON)).items():
        path = Path(metadata_directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return f"{project.stem}.dist-info"


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Writes the wheel for this Python, and returns its name."""
    with _bazel_wheel(config_settings) as wheel:
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
        return wheel.name


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Puts the native libraries beside the sources, and writes a wheel that points at those."""
    with _bazel_wheel(config_settings) as wheel, zipfile.ZipFile(wheel) as content:
        for name in content.namelist():
            if name.endswith((".so", ".o")):
                # Overwriting a library in place would crash the processes that have it loaded.
                (_IMPORT_ROOTS[0] / name).unlink(missing_ok=True)
                content.extract(name, _IMPORT_ROOTS[0])
    pointer = {"docc_ng.pth": "".join(f"{root.resolve()}\n" for root in _IMPORT_ROOTS).encode()}
    project = read_project(Path.cwd())
    return archive.write_wheel(Path(wheel_directory), project, archive.wheel_tag(_PYTHON), pointer).name


def bazel_options(config_settings: Settings) -> list[str]:
    """Returns the options that build for this Python, with pip's `--config-settings`."""
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise errors.BootstrapError("docc-ng needs the standard build of CPython, with the GIL.")
    options = [f"--//tools:python={_PYTHON}"]
    for key, value in (config_settings or {}).items():
        if (key, value) != ("config", "debug"):
            raise errors.BootstrapError(f"unknown build setting {key}={value}. The only one is config=debug.")
        options.append("--config=debug")
    return options


@contextmanager
def _bazel_wheel(config_settings: Settings) -> Iterator[Path]:
    # A Bazel of its own leaves no server, link or output behind, and does not disturb a developer's.
    # The disk cache still spares it what any other build has compiled.
    with errors.reported(), tempfile.TemporaryDirectory(prefix="docc-build-") as folder:
        options = [*bazel_options(config_settings), f"--symlink_prefix={folder}/"]
        argv, environment = launcher.bazel_command(
            ["--batch", f"--output_base={folder}/base", "build", *options, "//:wheel"]
        )
        if subprocess.run(argv, env=environment, check=False).returncode:
            raise errors.BootstrapError("Bazel could not build the wheel; its message is above.")
        (wheel,) = Path(folder, "bin/wheel").glob("*.whl")
        yield wheel
