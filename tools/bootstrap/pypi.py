"""Installs locked PyPI packages with pip, each into a cache folder of its own."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from tools.bootstrap import cache, locks
from tools.bootstrap.errors import BootstrapError

# Naming the platforms makes pip choose the same wheel on every machine, whatever its glibc.
WHEEL_OPTIONS = [
    "--only-binary=:all:",
    *(f"--platform=manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)),
    "--platform=manylinux2014_x86_64",
    "--platform=linux_x86_64",
]


def install(name: str) -> Path:
    """Returns a folder that holds the package `name` for this Python, without its dependencies."""
    package = locks.pypi_packages().get(name)
    if package is None:
        raise BootstrapError(f"'{name}' is not locked. Add it to third_party/packages.bzl; run tools/relock.")
    requirement = f"{name}=={package.version}" + "".join(f" --hash=sha256:{h}" for h in package.sha256)

    def fill(folder: Path) -> None:
        requirements = folder / "requirements.txt"
        requirements.write_text(requirement + "\n")
        pip_install("--no-deps", "--require-hashes", f"--target={folder}", f"--requirement={requirements}")

    digest = hashlib.sha256(requirement.encode()).hexdigest()[:12]
    return cache.ensure(f"pypi/{name}-{digest}", f"{name} {package.version}", fill)


def install_with_dependencies(names: Iterable[str]) -> list[Path]:
    """Returns the folders to put on the module path in order to import the packages `names`."""
    packages = locks.pypi_packages()
    folders: dict[str, Path] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in folders:
            folders[name] = install(name)
            pending += packages[name].deps
    return list(folders.values())


def pip_install(*arguments: str) -> None:
    """Runs `pip install`, with the user's index and proxy settings but not their install scheme."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    environment.pop("PIP_BUILD_TRACKER", None)
    environment |= {
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_REQUIRE_VIRTUALENV": "0",
        "PIP_ROOT_USER_ACTION": "ignore",
        "PIP_USER": "0",
    }
    pip = [sys.executable, "-m", "pip"]
    if subprocess.run([*pip, "--version"], env=environment, capture_output=True, check=False).returncode:
        raise BootstrapError(
            f"{sys.executable} has no pip, which the first download needs. Run "
            f"'{sys.executable} -m ensurepip --user', or on Debian and Ubuntu 'apt install python3-pip'."
        )
    command = [*pip, "install", *WHEEL_OPTIONS, *arguments]
    if not sys.stderr.isatty():
        command.append("--quiet")
    if subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode:
        raise BootstrapError(
            "pip failed; its message is above. Downloads need a network connection to PyPI, "
            "or to a mirror named in pip's configuration."
        )
