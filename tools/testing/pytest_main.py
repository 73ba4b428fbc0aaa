"""The main program of every `pytest_test`: prepares the environment, then runs pytest."""

import os
import sys
from pathlib import Path

import pytest


def prepare_environment(scratch: Path, toolchain: Path) -> None:
    """Points everything that tests write at `scratch`, and provides the locked C compiler."""
    for variable, name in [("DOCC_TMP", "docc"), ("HYPOTHESIS_STORAGE_DIRECTORY", "hypothesis")]:
        (scratch / name).mkdir(mode=0o700)
        os.environ[variable] = str(scratch / name)
    programs = scratch / "bin"
    programs.mkdir()
    for name in ["gcc", "g++"]:
        (programs / name).symlink_to(toolchain / f"bin/x86_64-conda-linux-gnu-{name}")
    binutils = toolchain / "x86_64-conda-linux-gnu/bin"
    os.environ["PATH"] = os.pathsep.join([str(programs), str(binutils), os.environ["PATH"]])
    os.environ.setdefault("DOCC_BACKEND_COMPILER", "gcc")


def main() -> int:
    """Returns the test's exit status."""
    scratch = Path(os.environ["TEST_TMPDIR"])
    prepare_environment(scratch, Path(os.environ["DOCC_TEST_TOOLCHAIN"]))
    options = ["-c", "pyproject.toml", "-p", "no:cacheprovider", "-p", "tools.testing.bazel_plugin"]
    options.append(f"--basetemp={scratch / 'pytest'}")
    if report := os.environ.get("XML_OUTPUT_FILE"):
        options.append(f"--junitxml={report}")
    if expression := os.environ.get("TESTBRIDGE_TEST_ONLY"):
        options += ["-k", expression]
    return pytest.main([*options, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
