"""Installs locked conda-forge environments with the py-rattler library."""

import hashlib
import importlib
import importlib.util
import signal
import sys
from pathlib import Path
from types import ModuleType

from tools.bootstrap import cache, locks, pypi
from tools.bootstrap.errors import BootstrapError

CHANNEL = "conda-forge"


def install(name: str) -> Path:
    """Returns the prefix of the environment `name`. Its path changes whenever its content does."""
    packages = locks.conda_environment(name)
    digest = hashlib.sha256("".join(package.sha256 for package in packages).encode()).hexdigest()[:12]
    megabytes = sum(package.size for package in packages) / 1e6
    description = f"the '{name}' environment ({len(packages)} packages, {megabytes:.0f} MB to download)"
    return cache.ensure(
        f"conda/{name}-{digest}", description, lambda prefix: _link_in_child(packages, prefix)
    )


def import_rattler() -> ModuleType:
    """Imports py-rattler: the copy that pip provides to the build backend, or else the locked one."""
    if importlib.util.find_spec("rattler") is None:
        sys.path.append(str(pypi.install("py-rattler")))
    return importlib.import_module("rattler")


def _link_in_child(packages: list[locks.CondaPackage], prefix: Path) -> None:
    # rattler's threads crash an interpreter that shuts down while they run, as after an error or a
    # Ctrl-C. A forked child ends without that shutdown, and holds the cache's lock until it does.
    import multiprocessing  # Like asyncio, slow to import and needed only on a first run.

    arguments = (import_rattler(), packages, prefix)
    child = multiprocessing.get_context("fork").Process(target=_link, args=arguments, daemon=True)
    child.start()
    child.join()
    if child.exitcode:
        raise BootstrapError(
            f"could not install packages from {CHANNEL}. Check the network connection "
            f"(HTTPS_PROXY names a proxy) and the free space in {cache.root()}."
        )


def _link(rattler: ModuleType, packages: list[locks.CondaPackage], prefix: Path) -> None:
    import asyncio

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    channel = rattler.Channel(CHANNEL).base_url
    records = []
    for package in packages:
        subdir, file_name = package.path.split("/")
        name, version, build = file_name.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        record = rattler.PackageRecord(
            name,
            version,
            rattler.BuildString(build),
            0,
            subdir,
            sha256=bytes.fromhex(package.sha256),
            size=package.size,
            noarch="python" if package.noarch_python else None,
        )
        records.append(rattler.RepoDataRecord(record, file_name, channel + package.path, channel))
    try:
        asyncio.run(
            rattler.install(
                records,
                prefix,
                cache_dir=cache.root() / "conda/packages",
                execute_link_scripts=False,
                show_progress=sys.stderr.isatty(),
            )
        )
    except Exception as error:  # rattler's exceptions share no narrower base.
        sys.exit(str(error))
