"""Installs locked conda-forge environments with the py-rattler library."""

import hashlib
import importlib
import importlib.util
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
    return cache.ensure(f"conda/{name}-{digest}", description, lambda prefix: _link(packages, prefix))


def import_rattler() -> ModuleType:
    """Imports py-rattler: the copy that pip provides to the build backend, or else the locked one."""
    if importlib.util.find_spec("rattler") is None:
        sys.path.append(str(pypi.install("py-rattler")))
    return importlib.import_module("rattler")


def _link(packages: list[locks.CondaPackage], prefix: Path) -> None:
    import asyncio  # Slow to import, and needed only on a first run.

    rattler = import_rattler()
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
        raise BootstrapError(
            f"could not install packages from {CHANNEL}: {error}\n"
            f"Check the network connection (HTTPS_PROXY is honoured) and the free space in {cache.root()}."
        ) from error
