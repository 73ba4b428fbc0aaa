"""The Python environments that the contenders run in: the benchmark's, or one for each peer."""

import importlib.util
import json
import os
import subprocess
from importlib import metadata
from pathlib import Path

DISTRIBUTIONS = {"numba": ("numba", "llvmlite"), "jax": ("jax", "jaxlib"), "docc": ("docc-ng",)}

_PROBE = """
import json, sys
from importlib import metadata
print(json.dumps({name: metadata.version(name) for name in sys.argv[1:]}))
"""


class MissingPackageError(Exception):
    """An environment cannot run a package."""


def own_environment() -> dict[str, str]:
    """The variables for another environment's interpreter: it sees `tools.bench`, but not our packages."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}
    return variables | {"PYTHONPATH": str(Path(__file__).absolute().parents[2])}


def installed_versions(package: str, python: str | None) -> dict[str, str]:
    """The versions of the package's distributions, in that interpreter's environment or in this one."""
    distributions = DISTRIBUTIONS.get(package, (package,))
    if python is None:
        if importlib.util.find_spec(package) is None:
            raise MissingPackageError(f"{package} is not installed")
        return {name: _version(name) for name in distributions}
    try:
        probe = subprocess.run(
            [python, "-c", _PROBE, *distributions],
            env=own_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
        )
        versions: dict[str, str] = json.loads(probe.stdout)
    except OSError as error:
        raise MissingPackageError(f"cannot run {python}: {error.strerror}") from error
    except (subprocess.CalledProcessError, json.JSONDecodeError) as error:
        raise MissingPackageError(f"{package} is not installed for {python}") from error
    return versions


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "(source tree)"
