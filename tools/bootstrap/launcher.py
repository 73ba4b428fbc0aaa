"""Starts the locked Bazel and the locked Python."""

import hashlib
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from tools.bootstrap import cache, conda
from tools.bootstrap.errors import BootstrapError

_OLDEST_GLIBC = (2, 28)


def check_platform() -> None:
    """Refuses, before any download, a machine that the locked programs cannot run on."""
    libc, version = platform.libc_ver()
    recent_glibc = libc == "glibc" and tuple(map(int, version.split(".")[:2])) >= _OLDEST_GLIBC
    if (platform.system(), platform.machine()) != ("Linux", "x86_64") or not recent_glibc:
        found = f"{libc} {version}" if libc == "glibc" else "no glibc"
        raise BootstrapError(
            "the build supports x86-64 Linux with glibc 2.28 or newer. "
            f"This is {platform.machine()} {platform.system()} with {found}."
        )


def switch_to_locked_python() -> None:
    """Restarts this script on the locked Python, unless it runs there already."""
    check_platform()
    host = conda.install("host")
    if Path(sys.prefix) != host:
        python = str(host / "bin/python")
        os.execv(python, [python, "-E", "-s", *sys.argv])


def bazel_command(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Installs what every build needs. Returns the argv and the environment to run Bazel with."""
    check_platform()
    host = conda.install("host")
    settings = _settings(host, conda.install("cc"))
    startup_options = [
        f"--server_javabase={host}/lib/jvm",
        # Bazel's embedded tools find their libraries relative to this folder.
        f"--output_user_root={host}/share/bazel",
        f"--bazelrc={settings}/bazelrc",
    ]
    if list(arguments) == ["--version"]:  # Bazel accepts this option only on its own.
        startup_options = []
    # Last on the PATH, the locked gcc serves `bazel run` on a machine that has no compiler.
    path = f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{settings}/bin"
    # conda's `bazel` is a shell wrapper that splits arguments at spaces.
    return [str(host / "bin/bazel-real"), *startup_options, *arguments], {**os.environ, "PATH": path}


def _settings(host: Path, cc: Path) -> Path:
    """Returns a folder with `bazelrc`, the options that depend on the cache's place, and `bin/gcc`."""
    options = (
        f"common --repo_env=DOCC_BUILD_CACHE={cache.root()}\n"
        f"common --repo_env=DOCC_HOST_PYTHON={host}/bin/python\n"
        f"build --disk_cache={cache.root()}/actions\n"
    )

    def fill(folder: Path) -> None:
        (folder / "bazelrc").write_text(options)
        (folder / "bin").mkdir()
        (folder / "bin/gcc").symlink_to(cc / "bin/x86_64-conda-linux-gnu-gcc")

    digest = hashlib.sha256(f"{options}{cc}".encode()).hexdigest()[:12]
    return cache.ensure(f"launcher/{digest}", "the launcher's settings", fill)
