import importlib
import pkgutil
from pathlib import Path

import docc
from tools.docs import interface


def test_the_interface_is_as_listed():
    """A released line may only gain optional parameters. To add, run //tools/docs:interface."""
    assert list(interface.lines()) == Path(__file__).with_name("interface.txt").read_text().splitlines()


def test_nothing_else_is_public():
    # The bundled C libraries only look like modules.
    names = [x.name for x in pkgutil.iter_modules(docc.__path__)]
    packages = {f"docc.{name}" for name in names if not name.startswith(("_", "libdocc_"))}
    assert packages == set(interface.MODULES) - {"docc"}
    for name in packages:
        inside = [x.name for x in pkgutil.iter_modules(importlib.import_module(name).__path__)]
        assert [x for x in inside if not x.startswith("_") and not x.endswith("_test")] == []
