import os

import pytest


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """Gives each test its own cache, and none of the caller's settings."""
    for variable in [name for name in os.environ if name.startswith("DOCC_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("DOCC_TMP", str(tmp_path / "cache"))


@pytest.fixture
def script():
    """Writes an executable shell script and returns its path."""

    def write(path, body=""):
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    return write
