"""Writes the source distribution: the whole source tree, with its locks."""

import argparse
import gzip
import io
import os
import tarfile
from pathlib import Path

from tools.source_tree import source_files
from tools.wheel.project import read_project

# Fixed, so that the same tree gives the same bytes; and after 1980, which zip files require.
_TIMESTAMP = 1_700_000_000


def write_sdist(root: Path, folder: Path) -> Path:
    """Packs the source tree `root` into `folder`, and returns the archive's path."""
    project = read_project(root)
    path = folder / f"{project.stem}.tar.gz"
    sources = [
        name for name in source_files(root, untracked=False) if (root / name).resolve() != path.resolve()
    ]
    files = {name: (root / name).read_bytes() for name in sources}
    files[Path("PKG-INFO")] = project.metadata.encode()
    folder.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(path, "wb", mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(f"{project.stem}/{name}")
            entry.size, entry.mtime = len(data), _TIMESTAMP
            entry.mode = 0o755 if os.access(root / name, os.X_OK) else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return path


def main() -> None:
    """Serves `tools/bazel run //:sdist`."""
    root = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"])
    parser = argparse.ArgumentParser(prog="tools/bazel run //:sdist --", description=__doc__)
    parser.add_argument("folder", nargs="?", default=root / "dist", help="default: dist in the checkout")
    print(write_sdist(root, Path(os.environ["BUILD_WORKING_DIRECTORY"], parser.parse_args().folder)))


if __name__ == "__main__":
    main()
