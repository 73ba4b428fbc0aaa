import platform
import sys
from pathlib import Path

import pytest

from tools.bootstrap import launcher, pypi
from tools.bootstrap.errors import BootstrapError


@pytest.mark.parametrize(
    ("system", "machine", "libc", "message"),
    [
        ("Darwin", "arm64", ("", ""), "arm64 Darwin"),
        ("Linux", "aarch64", ("glibc", "2.36"), "aarch64 Linux"),
        ("Linux", "x86_64", ("glibc", "2.9"), "with glibc 2.9"),
        ("Linux", "x86_64", ("musl", "1"), "with no glibc"),
    ],
)
def test_other_platforms_are_refused(
    system: str, machine: str, libc: tuple[str, str], message: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: libc)
    with pytest.raises(BootstrapError, match=message):
        launcher.bazel_command(["build"])


@pytest.mark.parametrize(
    ("script", "message"), [("exit 1", "has no pip"), ('[ "$3" = --version ]', "network connection")]
)
def test_pip_failures_say_what_to_do(
    script: str, message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("DOCC_BUILD_CACHE", str(tmp_path))
    with pytest.raises(BootstrapError, match=message):
        pypi.install("py-rattler")
