from typing import Any

from tools.bootstrap import locks, relock
from tools.bootstrap.locks import PypiPackage


def entry(name: str, *requires: str) -> dict[str, Any]:
    return {
        "metadata": {"name": name, "version": "1", "requires_dist": requires},
        "download_info": {"archive_info": {"hashes": {"sha256": "new"}}},
    }


def test_a_shared_package_goes_to_the_first_group_that_needs_it() -> None:
    report = [entry("A_a", "shared>=1", "old; python_version < '3'"), entry("b", "shared"), entry("shared")]
    assert relock.split_into_groups({"first": ["a-a"], "second": ["b"]}, report, {}) == {
        "first": [PypiPackage("a-a", "1", ["shared"], ["new"]), PypiPackage("shared", "1", [], ["new"])],
        "second": [PypiPackage("b", "1", ["shared"], ["new"])],
    }


def test_only_the_requested_extras_add_dependencies() -> None:
    report = [entry("a", "b; extra == 'x'", "c; extra == 'y'"), entry("b")]
    groups = relock.split_into_groups({"plain": ["a"], "more": ["a[x]"]}, report, {})
    assert groups["plain"][0].deps == ["b"]
    assert [package.name for package in groups["more"]] == ["b"]


def test_hashes_are_kept_only_for_the_same_version() -> None:
    previous = {"a": PypiPackage("a", "1", [], ["old"]), "b": PypiPackage("b", "0", [], ["old"])}
    groups = relock.split_into_groups({"a": ["a"], "b": ["b"]}, [entry("a"), entry("b")], previous)
    assert (groups["a"][0].sha256, groups["b"][0].sha256) == (["new", "old"], ["new"])


def test_the_environments_are_locked_as_listed() -> None:
    tables = relock.read_tables((locks.FOLDER.parent / "packages.bzl").read_text())
    assert {name: locks.conda_specs(name) for name in tables["CONDA"]} == tables["CONDA"], "run tools/relock"
