"""Reads the distribution's description from pyproject.toml."""

import ast
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_KNOWN_KEYS = {
    "authors",
    "classifiers",
    "dependencies",
    "description",
    "dynamic",
    "entry-points",
    "license",
    "license-files",
    "name",
    "optional-dependencies",
    "readme",
    "requires-python",
    "scripts",
}


@dataclass(frozen=True)
class Project:
    """What a wheel or an sdist says about itself."""

    stem: str  # The start of every archive's name, such as "docc_ng-0.1.0".
    metadata: str  # The text of METADATA and PKG-INFO.
    licenses: dict[str, bytes]  # By path in the source tree.
    entry_points: str  # The text of entry_points.txt.


def read_project(root: Path, description: str = "pyproject.toml") -> Project:
    """Reads a project in the folder `root`, to which all its paths are relative."""
    document = tomllib.loads((root / description).read_text(encoding="utf-8"))
    table = document["project"]
    if unknown := set(table) - _KNOWN_KEYS:
        raise ValueError(f"tools/wheel/project.py does not handle [project] {', '.join(sorted(unknown))}")
    version = _read_version(root / document["tool"]["docc-build"]["version-file"])
    licenses: dict[str, bytes] = {}
    for pattern in table["license-files"]:
        paths = sorted(root.glob(pattern))
        if not paths:
            raise ValueError(f"no file matches '{pattern}' of license-files")
        licenses |= {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    fields = _fields(table, version) + [("License-File", path) for path in licenses]
    readme = (root / table["readme"]).read_text(encoding="utf-8")
    metadata = "".join(f"{key}: {value}\n" for key, value in fields) + "\n" + readme
    groups = {"console_scripts": table.get("scripts")} | table.get("entry-points", {})
    entry_points = "".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in groups.items()
        if entries
    )
    stem = f"{re.sub(r'[-_.]+', '_', table['name']).lower()}-{version}"
    return Project(stem, metadata, licenses, entry_points)


def _read_version(path: Path) -> str:
    # Importing the file would import the package, which is not built yet.
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        match node:
            case ast.Assign(targets=[ast.Name(id="__version__")], value=ast.Constant(value=str(version))):
                return version
    raise ValueError(f"{path} does not assign a string to __version__")


def _fields(table: dict[str, Any], version: str) -> list[tuple[str, str]]:
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", table["name"]),
        ("Version", version),
        ("Summary", table["description"]),
        ("Author", ", ".join(author["name"] for author in table["authors"])),
        ("License-Expression", table["license"]),
        ("Requires-Python", table["requires-python"]),
        ("Description-Content-Type", "text/markdown"),
        *(("Classifier", classifier) for classifier in table["classifiers"]),
        *(("Requires-Dist", requirement) for requirement in table["dependencies"]),
    ]
    for extra, requirements in table["optional-dependencies"].items():
        fields.append(("Provides-Extra", extra))
        for requirement in requirements:
            name, _, marker = (part.strip() for part in requirement.partition(";"))
            condition = f"({marker}) and " if marker else ""
            fields.append(("Requires-Dist", f'{name}; {condition}extra == "{extra}"'))
    return fields
