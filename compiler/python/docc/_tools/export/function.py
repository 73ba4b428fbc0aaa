"""Exports a Python function."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from docc import _core
from docc._errors import CompileError, SourceLine, compile_error
from docc._jit.compile.build import Job
from docc._jit.dispatch.compiled import Compiled
from docc._staging.trace.traced import Traced
from docc._tools.explain import facts
from docc._tools.export import results
from docc._tools.export.library import Exported, Library
from docc._tools.export.parameters import Parameters

_REFUSAL = "the function was exported for other sizes, or for another value of an integer that decides a type"


class _Form(NamedTuple):
    traced: Traced
    job: Job
    optimized: _core.Module


def _own(value: Any) -> Any:
    """An argument whose arrays are in C order and share no memory."""
    if type(value) in (np.ndarray, np.memmap):
        return np.array(value, order="C")
    if type(value) in (tuple, list):
        return type(value)(map(_own, value))
    return {key: _own(x) for key, x in value.items()} if type(value) is dict else value


def _form(owner: Compiled, arguments: tuple[Any, ...], library: Library, first: Job | None = None) -> _Form:
    """The first form is the fastest for arguments like these, and the second assumes nothing."""
    traced = owner._traced(arguments, math.inf if first else 0, exported=True)
    job = owner._job(traced)
    if first and first.schedules and list(first.trace.places) == list(job.trace.places):
        job = job._replace(schedules=first.schedules)
    optimized = library.optimize(job)
    for item, _ in facts.walk(facts.summary(job, optimized)):
        if item.kind in ("host", "external"):
            callers, filename, function = list(job.trace.places)[item.place[0]]
            what = (item.kind == "host" and facts.host_call_title(job, item)) or "this line"
            raise compile_error(
                f"{job.name} cannot be exported: {what} needs Python.",
                "Do that outside, and pass its result in. An exception needs a constant message.",
                [*callers, SourceLine(filename, item.place[1], function)],
            )
    return _Form(traced, job, optimized)


def _leaves(form: _Form, parameters: Parameters) -> list[results.Leaf]:
    try:
        return list(results.leaves(form.traced.result, form.traced, parameters))
    except results.NotPlainError:
        raise compile_error(
            f"{form.job.name} cannot be exported: C has no type for what it returns.",
            "Return numbers and arrays, or tuples of them, with the same types on every path.",
            form.job.trace.stack[:1],
        ) from None


def _attempt(form: _Form, found: list[results.Leaf], parameters: Parameters, library: Library) -> list[str]:
    words = ", ".join([*parameters.words(form.job.declared), "{0}"])
    owners = ", ".join(str(x) for x in [*(x.owner for x in found if x.owner is not None), -1])
    part = library.add_part(form.job, form.optimized)
    return [
        "{",
        f"docc_word r[{form.traced.result_words + 1}];",
        f"const int status = docc_run({part}, (docc_word[]){{{words}}}, r, (int[]){{{owners}}});",
        "if (status > 0) return status;",
        "if (!status) {",
        *results.assignments(found),
        "return 0;\n}\n}",
    ]


def export(
    owner: Compiled, folder: str, arguments: tuple[Any, ...], level: str | None, name: str | None
) -> Exported:
    if owner._options.on_gpu:
        raise ValueError(f'export writes code for CPUs, and not for target="{owner._options.target}".')
    library, arguments = Library(owner._name if name is None else name, level), _own(arguments)
    forms = [_form(owner, arguments, library)]
    with contextlib.suppress(CompileError):
        general = _form(owner, arguments, library, forms[0].job)
        forms += [general] * (str(general.traced.module) != str(forms[0].traced.module))
    parameters = Parameters([form.traced for form in forms], library)
    found = _leaves(forms[0], parameters)
    body = [*parameters.checks(), *_attempt(forms[0], found, parameters, library)]
    for form in forms[1:]:
        with contextlib.suppress(CompileError):
            if [x[:3] for x in _leaves(form, parameters)] == [x[:3] for x in found]:
                body += _attempt(form, _leaves(form, parameters), parameters, library)
    name = library.name
    if found:
        body.insert(0, 'if (!result) return docc_fail(DOCC_BAD_ARGUMENT, "result is null");')
    body.append(f'return docc_fail(DOCC_BAD_ARGUMENT, "{_REFUSAL}");')

    def signature(given: list[str]) -> str:
        return f"int {name}({', '.join(given + [f'{name}_result*~result'] * bool(found)) or 'void'})"

    notes = ["Globals, and arguments that are not listed, have the values that they had at the export."]
    if parameters.notes:
        notes += [
            "Arrays are dense and row-major. One that is written may overlap no other.",
            *parameters.notes,
        ]
    if parameters.writes_globals:
        notes.append("It writes a global array, so calls must not run at the same time.")
    header = library.header(results.declarations(name, found), notes, signature(parameters.public))
    definition = "\n".join(
        [f"DOCC_PUBLIC {signature(parameters.private)} {{", *body, "}", results.free(name, found)]
    )
    return library.write(folder, header, definition)
