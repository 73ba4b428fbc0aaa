"""Lists the public names and signatures. Running it writes them to interface.txt, beside it."""

import argparse
import dataclasses
import importlib
import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docc._cli.main import parser
from docc._options import Options, registered_options
from docc._tools.explain.explanation import Explanation
from docc._tools.export.library import Exported
from docc._tools.profile.profile import Profile, Region
from docc._tools.tune.search import Outcome
from docc.memory import Trace
from docc.python._function import NativeFunction
from docc.torch._report import Report
from docc.torch._settings import OWN_OPTIONS

MODULES = (
    "docc",
    "docc.python",
    "docc.sdfg",
    "docc.gpu",
    "docc.torch",
    "docc.pytorch",
    "docc.kernels",
    "docc.memory",
)
# Instances of the other classes come only from docc.
_CONSTRUCTED = ("Builder", "CompileError", "Pipeline", "Runtime", "Trace")
_RETURNED = {
    "native()": NativeFunction,
    "explain()": Explanation,
    "tune()": Outcome,
    "export()": Exported,
    "profile()": Profile,
    "profile().regions[]": Region,
}


def _signature(function: Any) -> str:
    own = inspect.signature(function)
    plain = [x.replace(annotation=x.empty) for x in own.parameters.values()]
    return str(own.replace(parameters=plain, return_annotation=own.empty))


def _members(name: str, kind: type) -> Iterator[str]:
    fields = [x.name for x in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    own = [x for base in kind.__mro__ if base.__module__.startswith("docc") for x in vars(base)]
    for member in sorted({x for x in (*fields, *own) if not x.startswith("_")}):
        value = getattr(kind, member, None)
        yield f"{name}.{member}{_signature(value) if inspect.isroutine(value) else ''}"


def _commands(name: str, command: argparse.ArgumentParser) -> Iterator[str]:
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, own in action.choices.items():
                yield f"{name} {word}"
                yield from _commands(f"{name} {word}", own)
        elif action.dest != "help":
            yield f"{name} {' '.join(action.option_strings) or action.dest.upper()}"


def lines() -> Iterator[str]:
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            has_signature = inspect.isfunction(value) or name in _CONSTRUCTED
            yield path + (_signature(value) if has_signature else "")
            if inspect.isclass(value):
                yield from _members(path, value)
    for name, instance in {"docc.memory.Trace": Trace(), "report()": Report()}.items():
        yield from (f"{name}.{x}" for x in sorted(vars(instance)) if not x.startswith("_"))
    yield "native().py_func"
    for name, kind in _RETURNED.items():
        yield from _members(name, kind)
    yield from (
        f"option {name}" for name in sorted([*Options._fields, *(x["key"] for x in registered_options())])
    )
    yield from (f"option of PyTorch {name}" for name in sorted(OWN_OPTIONS))
    yield from _commands("command docc", parser())


if __name__ == "__main__":
    root = Path(os.environ.get("BUILD_WORKSPACE_DIRECTORY", "."))
    (root / "tools/docs/interface.txt").write_text("".join(f"{line}\n" for line in lines()))
