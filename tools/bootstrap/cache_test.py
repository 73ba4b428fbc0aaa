import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tools.bootstrap import cache
from tools.bootstrap.errors import BootstrapError


@pytest.fixture(autouse=True)
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DOCC_BUILD_CACHE", str(tmp_path / "cache"))


def test_two_callers_at_once_fill_a_folder_once() -> None:
    both_started = threading.Barrier(2)
    fills = []

    def fill(folder: Path) -> None:
        fills.append(folder)
        threading.Event().wait(0.2)
        (folder / "file").touch()

    def call(_: int) -> bool:
        both_started.wait()
        return (cache.ensure("a/b", "it", fill) / "file").exists()

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(call, range(2)))
    assert len(fills) == 1


def test_an_interrupted_fill_starts_again_from_nothing() -> None:
    def interrupted(folder: Path) -> None:
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.ensure("a", "it", interrupted)
    folder = cache.ensure("a", "it", lambda folder: (folder / "whole").touch())
    assert (folder / "whole").exists()
    assert not (folder / "half").exists()


@pytest.mark.parametrize("name", ["file/cache", "with space"])
def test_an_unusable_cache_names_the_way_out(
    name: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "file").touch()
    monkeypatch.setenv("DOCC_BUILD_CACHE", str(tmp_path / name))
    with pytest.raises(BootstrapError, match="Set DOCC_BUILD_CACHE"):
        cache.ensure("a", "it", lambda folder: None)
