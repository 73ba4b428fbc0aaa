"""A pytest plugin for Bazel's test sharding."""

import os
from pathlib import Path

import pytest

_HAD_TESTS = pytest.StashKey[bool]()


def pytest_configure() -> None:
    """Tells Bazel that this runner understands sharding."""
    if status_file := os.environ.get("TEST_SHARD_STATUS_FILE"):
        Path(status_file).touch()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keeps this shard's share of the tests."""
    config.stash[_HAD_TESTS] = bool(items)
    index = int(os.environ.get("TEST_SHARD_INDEX", "0"))
    items[:] = items[index :: int(os.environ.get("TEST_TOTAL_SHARDS", "1"))]


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    """Passes a run that sharding or `--test_filter` left empty. A target with no tests still fails."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.stash.get(_HAD_TESTS, False):
        session.exitstatus = pytest.ExitCode.OK
