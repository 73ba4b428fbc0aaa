"""Keeps the layers of the Python package apart. Imports in functions and for type checkers count too."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

import docc

# All that a frontend may import of docc._jit and docc._tools. The rest of those is theirs alone.
FACE = {
    "_jit.compile": "build",
    "_jit.devices": "arrays drivers foreign kernels placement",
    "_jit.dispatch": "compiled failures first_call received strictness variant",
    "_tools.explain": "explanation facts function notes",
    "_tools.export": "c_text function library",
    "_tools.profile": "probes profile",
    "_tools.tune": "search",
}
FRONTENDS = ("docc.python.", "docc.sdfg.", "docc.torch.")

SOURCES = {
    ".".join(path.relative_to(Path(root).parent).with_suffix("").parts): path.read_text(encoding="utf-8")
    for root in docc.__path__
    for path in Path(root).rglob("*.py")
    if not path.name.endswith(("_test.py", "conftest.py"))
}


def imports(sources):
    """Pairs of modules. A package goes by the name of its `__init__`."""
    for module, text in sources.items():
        for node in ast.walk(ast.parse(text)):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                assert not getattr(node, "level", 0), f"{module} has a relative import"
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                names = (each + end for each in (name, name.rpartition(".")[0]) for end in ("", ".__init__"))
                if imported := next(filter(sources.__contains__, names), None):
                    yield module, imported


def sort_folders(sources):
    """Among siblings, a folder stands for all that is in it, and the files beside them count as one."""
    graph = defaultdict(set)
    for pair in imports(sources):
        if not pair[0].endswith(".__main__"):  # A program is above everything.
            first, second = ([*name.split(".")[:-1], "*"] for name in pair)
            if first != second:
                depth = next(k for k, part in enumerate(first) if part != second[k]) + 1
                graph["/".join(first[:depth])].add("/".join(second[:depth]))
    return list(graphlib.TopologicalSorter(graph).static_order())


def test_there_is_no_cycle_between_folders():
    order = sort_folders(SOURCES)
    layers = [f"docc/{name}" for name in ("_target", "_staging", "_jit", "_tools", "python")]
    assert [folder for folder in order if folder in layers] == layers


@pytest.mark.parametrize(
    "text", ["def f():\n from p.a import x", "if TYPE_CHECKING:\n import p.a.x", "from p.a.deep.z import f"]
)
def test_a_hidden_cycle_is_found(text):
    with pytest.raises(graphlib.CycleError):
        sort_folders({"p.a.x": "from p import b", "p.a.deep.z": "", "p.b.__init__": text})


def test_docc_has_at_most_eight_private_packages():
    assert (
        len({name.split(".")[1] for name in SOURCES if name.startswith("docc._") and name.count(".") > 1})
        <= 8
    )


def test_the_frontends_use_only_the_face_of_the_shared_code():
    used = {imported for module, imported in imports(SOURCES) if module.startswith(FRONTENDS)}
    face = {f"docc.{package}.{name}" for package, names in FACE.items() for name in names.split()}
    assert {x for x in used if x.startswith(("docc._jit.", "docc._tools."))} == face | {
        "docc._tools.__init__"
    }
