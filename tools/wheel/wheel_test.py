import base64
import csv
import hashlib
import shutil
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.metadata import Metadata
from packaging.utils import parse_wheel_filename

from tools.bootstrap import locks
from tools.bootstrap.errors import BootstrapError
from tools.wheel import archive, backend
from tools.wheel.project import read_project
from tools.wheel.sdist import write_sdist


@pytest.fixture
def root(tmp_path: Path) -> Path:
    """A small source tree around the real pyproject.toml."""
    root = tmp_path / "source"
    for name, text in {
        "README.md": "# Größe\n",
        "LICENSE": "ours",
        "third_party/notices/other.txt": "theirs",
        "compiler/python/docc/_version.py": '"""The version."""\n__version__ = "1.2.3"\n',
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    shutil.copyfile("pyproject.toml", root / "pyproject.toml")
    return root


def edit(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new))


def test_metadata_is_valid(root: Path) -> None:
    metadata = Metadata.from_email(read_project(root).metadata, validate=True)
    assert (metadata.name, str(metadata.version), metadata.description) == ("docc-ng", "1.2.3", "# Größe\n")
    assert {"numpy>=2.4", 'ziglang; extra == "cc"'} <= set(map(str, metadata.requires_dist))
    assert metadata.license_files == ["LICENSE", "third_party/notices/other.txt"]


def test_entry_points_are_in_the_wheel(root: Path) -> None:
    text = archive.dist_info(read_project(root), "tag")["docc_ng-1.2.3.dist-info/entry_points.txt"]
    assert text.decode().splitlines() == [
        "[console_scripts]",
        "docc = docc._cli.main:main",
        "docc-cpp = docc._cli.main:main_cpp",
        "[torch_dynamo_backends]",
        "docc = docc.torch._backend:backend",
    ]


def test_an_extra_keeps_its_own_marker(root: Path) -> None:
    edit(root / "pyproject.toml", 'cc = ["ziglang"]', """cc = ["zig; os_name == 'a' or os_name == 'b'"]""")
    (zig,) = (r for r in Metadata.from_email(read_project(root).metadata).requires_dist if r.name == "zig")
    assert zig.marker.evaluate({"os_name": "a", "extra": "cc"})
    assert not zig.marker.evaluate({"os_name": "a", "extra": ""})


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("pyproject.toml", "[project]", "[project]\nkeywords = []", "does not handle .* keywords"),
        ("pyproject.toml", '"LICENSE"', '"COPYING"', "no file matches 'COPYING'"),
        ("compiler/python/docc/_version.py", '"1.2.3"', "compute()", "does not assign a string"),
    ],
)
def test_what_would_be_dropped_is_an_error(root: Path, name: str, old: str, new: str, message: str) -> None:
    edit(root / name, old, new)
    with pytest.raises(ValueError, match=message):
        read_project(root)


def test_record_describes_every_file_of_the_wheel(root: Path, tmp_path: Path) -> None:
    content = {"docc/a,b.py": b"x = 1\n", "docc/_core.so": b"\x7fELF"}
    path = archive.write_wheel(tmp_path, read_project(root), archive.wheel_tag("3.12"), content)
    assert [str(tag) for tag in parse_wheel_filename(path.name)[3]] == ["cp312-cp312-manylinux_2_28_x86_64"]
    with zipfile.ZipFile(path) as wheel:
        assert wheel.read("docc_ng-1.2.3.dist-info/licenses/third_party/notices/other.txt") == b"theirs"
        rows = list(csv.reader(wheel.read("docc_ng-1.2.3.dist-info/RECORD").decode().splitlines()))
        assert [row[0] for row in rows] == wheel.namelist()
        for name, digest, size in rows[:-1]:
            data = wheel.read(name)
            expected = base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
            assert (hashlib.sha256(data).digest(), len(data)) == (expected, int(size))


def test_wheel_does_not_depend_on_the_order_of_its_files(root: Path, tmp_path: Path) -> None:
    project, tag = read_project(root), archive.wheel_tag("3.11")
    first = archive.write_wheel(tmp_path, project, tag, {"a": b"", "b": b""}).read_bytes()
    assert archive.write_wheel(tmp_path, project, tag, {"b": b"", "a": b""}).read_bytes() == first


def test_sdist_keeps_modes_and_rebuilds_to_the_same_bytes(root: Path, tmp_path: Path) -> None:
    (root / "script").touch(mode=0o700)
    first = write_sdist(root, tmp_path / "first")
    with tarfile.open(first) as sdist:
        assert sdist.getmember("docc_ng-1.2.3/script").mode == 0o755
        assert sdist.getmember("docc_ng-1.2.3/PKG-INFO").mode == 0o644
        sdist.extractall(tmp_path, filter="data")
    assert write_sdist(tmp_path / "docc_ng-1.2.3", tmp_path / "second").read_bytes() == first.read_bytes()


def test_build_settings() -> None:
    assert backend.bazel_options({"config": "debug"}) == ["--//tools:python=3.11", "--config=debug"]
    with pytest.raises(BootstrapError, match="unknown build setting config=fast"):
        backend.bazel_options({"config": "fast"})


def test_pip_provides_the_locked_rattler() -> None:
    requires = tomllib.loads(Path("pyproject.toml").read_text())["build-system"]["requires"]
    assert requires == [f"py-rattler=={locks.pypi_packages()['py-rattler'].version}"]
