"""Resolves third_party/packages.bzl into lock files. Runs on the locked Python."""

import argparse
import ast
import asyncio
import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools.bootstrap import conda, locks, pypi

# The oldest machine that the locks must run on.
_VIRTUAL_PACKAGES = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}


def read_tables(source: str) -> dict[str, dict[str, list[str]]]:
    """Returns the top-level assignments of packages.bzl."""
    assignments = [node for node in ast.parse(source).body if isinstance(node, ast.Assign)]
    return {ast.unparse(node.targets[0]): ast.literal_eval(node.value) for node in assignments}


def solve_conda(specs: list[str]) -> list[locks.CondaPackage]:
    """Returns the newest packages that satisfy `specs`."""
    rattler = conda.import_rattler()
    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _VIRTUAL_PACKAGES.items()
    ]
    records = asyncio.run(
        rattler.solve([conda.CHANNEL], specs, platforms=["linux-64", "noarch"], virtual_packages=machine)
    )
    return [
        locks.CondaPackage(f"{r.subdir}/{r.file_name}", r.sha256.hex(), r.size, bool(r.noarch.python))
        for r in records
    ]


def solve_pypi(requirements: list[str], keep: Iterable[locks.PypiPackage]) -> list[dict[str, Any]]:
    """Returns the entries of pip's installation report, with the versions in `keep` unchanged."""
    with tempfile.TemporaryDirectory() as folder:
        pins, report = Path(folder, "pins.txt"), Path(folder, "report.json")
        pins.write_text("".join(f"{package.name}=={package.version}\n" for package in keep))
        options = ["--dry-run", f"--target={folder}", f"--constraint={pins}", f"--report={report}"]
        pypi.pip_install(*options, *requirements)
        entries: list[dict[str, Any]] = json.loads(report.read_text())["install"]
    return entries


def split_into_groups(
    groups: Mapping[str, list[str]], report: list[dict[str, Any]], previous: Mapping[str, locks.PypiPackage]
) -> dict[str, list[locks.PypiPackage]]:
    """Gives each package of pip's report to the first group that needs it.

    A release keeps the hashes that it has in `previous`, since mirrors may serve different wheels.
    """
    entries = {canonicalize_name(entry["metadata"]["name"]): entry for entry in report}
    packages: dict[str, locks.PypiPackage] = {}
    result: dict[str, list[locks.PypiPackage]] = {group: [] for group in groups}
    for group, roots in groups.items():
        pending = [Requirement(root) for root in roots]
        visited = set()
        while pending:
            requirement = pending.pop()
            name = canonicalize_name(requirement.name)
            if (name, frozenset(requirement.extras)) in visited:
                continue
            visited.add((name, frozenset(requirement.extras)))
            metadata = entries[name]["metadata"]
            if name not in packages:
                hashes = {entries[name]["download_info"]["archive_info"]["hashes"]["sha256"]}
                if name in previous and previous[name].version == metadata["version"]:
                    hashes.update(previous[name].sha256)
                packages[name] = locks.PypiPackage(name, metadata["version"], [], sorted(hashes))
                result[group].append(packages[name])
            needed = _dependencies(metadata, requirement.extras)
            deps = packages[name].deps
            deps[:] = sorted({*deps, *(canonicalize_name(dep.name) for dep in needed)} - {name})
            pending += needed
    return result


def _dependencies(metadata: Mapping[str, Any], extras: set[str]) -> list[Requirement]:
    return [
        requirement
        for requirement in map(Requirement, metadata.get("requires_dist", []))
        if requirement.marker is None
        or any(requirement.marker.evaluate({"extra": extra}) for extra in ["", *extras])
    ]


def main() -> None:
    """Rewrites the lock files."""
    parser = argparse.ArgumentParser(
        prog="tools/relock", description="Brings third_party/locks in line with third_party/packages.bzl."
    )
    parser.add_argument(
        "--upgrade",
        nargs="+",
        default=[],
        metavar="NAME",
        help="PyPI packages or conda environments to resolve afresh; the others keep their versions",
    )
    upgrade = set(parser.parse_args().upgrade)
    tables = read_tables((locks.FOLDER.parent / "packages.bzl").read_text())
    previous = locks.pypi_packages()
    if unknown := upgrade - set(previous) - set(tables["CONDA"]):
        parser.error(f"not locked: {', '.join(sorted(unknown))}")

    for name, specs in tables["CONDA"].items():
        if name in upgrade or locks.conda_specs(name) != specs:
            print(f"Resolving the '{name}' environment", flush=True)
            locks.write_conda(name, specs, solve_conda(specs))

    print("Resolving the PyPI packages", flush=True)
    requirements = [requirement for group in tables["PYPI"].values() for requirement in group]
    report = solve_pypi(requirements, [package for name, package in previous.items() if name not in upgrade])
    for group, packages in split_into_groups(tables["PYPI"], report, previous).items():
        locks.write_pypi(group, tables["PYPI"][group], packages)
    locks.remove_others(tables["CONDA"], tables["PYPI"])
