"""Compiles a case and compares it with CPython, in this process."""

import contextlib
import linecache
import os
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docc.python import CompileError
from docc_testing import assert_same, compiled_whole, devices
from tools.fuzz.case import IN_PYTHON, Case, arguments
from tools.fuzz.exactness import Behavior, behavior


class Finding(NamedTuple):
    kind: str
    """Stays the same while a case shrinks."""
    details: str = ""
    target: str | None = None

    @property
    def is_bug(self) -> bool:
        return not self.kind.startswith("refused")


def load(source: str) -> Callable[..., Any]:
    filename = f"<fuzzed {hash(source):x}>"
    linecache.cache[filename] = (len(source), None, (source + "\n").splitlines(keepends=True), filename)
    namespace: dict[str, Any] = {"np": np, "__name__": "fuzzed"}
    exec(compile(source, filename, "exec"), namespace)
    function: Callable[..., Any] = namespace["f"]
    return function


@contextlib.contextmanager
def _cpu_level(level: str) -> Iterator[None]:
    before = os.environ.get("DOCC_CPU_LEVEL")
    os.environ["DOCC_CPU_LEVEL"] = level
    try:
        yield
    finally:
        del os.environ["DOCC_CPU_LEVEL"]
        if before is not None:
            os.environ["DOCC_CPU_LEVEL"] = before


def _memory(value: Any) -> Any:
    """With all that lies between and around an array's elements."""
    return value.base if isinstance(value, np.ndarray) and value.base is not None else value


def _outcome(
    function: Callable[..., Any], call: str, case: Case, *, is_compiled: bool = False
) -> dict[str, Any] | Exception:
    # Any other program would test nothing in Python, so it is counted with the refused ones.
    given, may_split = arguments(call), not is_compiled or case.is_ordinary or IN_PYTHON in case.source
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.nullcontext() if may_split else compiled_whole(),
        ):
            result = function(*given)
    except Exception as error:
        if not case.is_ordinary or isinstance(error, CompileError):
            return error
        result, given = type(error).__name__, tuple(x for x in given if not isinstance(x, np.ndarray))
    parts = [*(result if isinstance(result, tuple) else [result]), *given]
    arrays = [each for each in parts if isinstance(each, np.ndarray)]
    return {
        "result": result,
        "arguments": [_memory(each) for each in given],
        "sharing": [bool(np.shares_memory(a, b)) for k, a in enumerate(arrays) for b in arrays[:k]],
    }


def _summary(error: Exception) -> str:
    """The first line of the message, without the names and numbers in it."""
    return re.sub(r"'\w*\d'|\w*\d+", "_", str(error).partition("\n")[0])[:90]


def _public_type(error: Exception) -> type:
    return next(each for each in type(error).__mro__ if not each.__name__.startswith(("_", "UFunc")))


def _difference(got: dict[str, Any] | Exception, want: dict[str, Any] | Exception) -> Finding | None:
    if isinstance(got, Exception):
        details = "".join(traceback.format_exception(got, limit=-4))
        if isinstance(got, CompileError):
            return Finding(
                f"{'fault' if 'fault in docc' in str(got) else 'refused'}: {_summary(got)}", details
            )
        if not isinstance(want, Exception):
            return Finding(f"raises {type(got).__name__}: {_summary(got)}", details)
        if not isinstance(got, _public_type(want)):
            return Finding(f"raises {type(got).__name__} for {type(want).__name__}", f"{want!r}\n{details}")
        return None
    if isinstance(want, Exception):
        return Finding(f"does not raise {type(want).__name__}", repr(want))
    for part in want:
        try:
            assert_same(got[part], want[part], exact=True, where=part)
        except AssertionError as error:
            return Finding("wrong sharing" if part == "sharing" else "wrong value", str(error).strip())
    return None


def compare(case: Case) -> Finding | None:
    """The first difference, or else a refusal, or else None."""
    function, refusal = load(case.source), None
    wanted = {call: _outcome(function, call, case) for call in case.calls}
    with _cpu_level(case.level):
        for target in case.targets:
            compiled = devices.compile_for(target, function, **case.options)
            for call, want in list(wanted.items()):
                got = _outcome(compiled, call, case, is_compiled=True)
                finding = _difference(got, want)
                is_limit = isinstance(got, OverflowError | CompileError) and "fault in docc" not in str(got)
                if case.is_ordinary and finding:  # Not even a refusal may end such a call.
                    return finding._replace(kind=finding.kind.replace("refused", "raises"), target=target)
                if is_limit and behavior(case.source, call, case.numbers) is Behavior.OUTGROWS:
                    continue
                if finding and finding.is_bug:
                    return finding._replace(target=target)
                if finding:
                    refusal = finding
                    del wanted[call]
    return refusal
