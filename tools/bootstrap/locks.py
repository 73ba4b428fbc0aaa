"""The lock files in third_party/locks: what was asked for, and the packages that it resolved to."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from tools.bootstrap.errors import BootstrapError

FOLDER = Path(__file__).absolute().parents[2] / "third_party/locks"


@dataclass(frozen=True)
class CondaPackage:
    """One archive of the conda-forge channel."""

    path: str  # Such as "linux-64/sleef-3.9.0-ha0421bc_0.conda".
    sha256: str
    size: int
    noarch_python: bool


@dataclass(frozen=True)
class PypiPackage:
    """One release on PyPI, with the hashes of the wheels that may stand for it."""

    name: str
    version: str
    deps: list[str]
    sha256: list[str]


def conda_environment(name: str) -> list[CondaPackage]:
    """Returns the packages of the environment `name`."""
    path = FOLDER / f"{name}.conda.json"
    if not path.exists():
        raise BootstrapError(f"no environment '{name}' is locked. See third_party/packages.bzl.")
    return [CondaPackage(**row) for row in json.loads(path.read_text())["packages"]]


def conda_specs(name: str) -> list[str]:
    """Returns what the environment `name` was resolved from: nothing, if it has no lock."""
    path = FOLDER / f"{name}.conda.json"
    return json.loads(path.read_text())["specs"] if path.exists() else []


def pypi_packages() -> dict[str, PypiPackage]:
    """Returns the packages of all groups, by name."""
    rows = [row for path in FOLDER.glob("*.pypi.json") for row in json.loads(path.read_text())["packages"]]
    return {row["name"]: PypiPackage(**row) for row in rows}


def write_conda(name: str, specs: list[str], packages: Iterable[CondaPackage]) -> None:
    """Replaces the lock of the environment `name`."""
    _write(FOLDER / f"{name}.conda.json", specs, packages)


def write_pypi(group: str, specs: list[str], packages: Iterable[PypiPackage]) -> None:
    """Replaces the lock of a group of PyPI packages."""
    _write(FOLDER / f"{group}.pypi.json", specs, packages)


def remove_others(environments: Iterable[str], groups: Iterable[str]) -> None:
    """Deletes the locks of all environments and groups but these."""
    wanted = {f"{name}.conda.json" for name in environments} | {f"{name}.pypi.json" for name in groups}
    for path in FOLDER.glob("*.json"):
        if path.name not in wanted:
            path.unlink()


def _write(path: Path, specs: list[str], packages: Iterable[CondaPackage | PypiPackage]) -> None:
    # One package on each line keeps diffs readable.
    rows = ",\n".join(sorted(json.dumps(asdict(package)) for package in packages))
    path.write_text(f'{{"specs": {json.dumps(specs)}, "packages": [\n{rows}\n]}}\n')
