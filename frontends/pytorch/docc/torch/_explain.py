"""Explains the graphs of a model."""

import collections
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from docc._tools.explain import facts
from docc._tools.explain.explanation import (
    Check,
    Explanation,
    Line,
    Listing,
    Note,
    Temporary,
    listings,
    where,
)
from docc._tools.explain.function import setting
from docc._tools.explain.notes import Annotator
from docc.torch import _backend, _report, _state
from docc.torch._segment import Call, Step


class _Collector:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.notes: list[Note] = []
        self.temporaries: list[Temporary] = []
        self.checks: list[Check] = []
        self.seconds: dict[str, float] = collections.defaultdict(float)
        self.kernels: dict[int, facts.Facts] = {}

    def _add_line(self, text: str, notes: Sequence[Note]) -> None:
        self.lines.append(Line(len(self.lines) + 1, text, notes))

    def add_aten(self, call: _report.AtenCall) -> None:
        self.notes.append(
            Note(call.origin, "slow", f"`{call.operation}` is left to ATen, and ends a native call", 1)
        )
        self._add_line(f"{call.operation}  {where(call.origin)}", [Note(None, "slow", "left to ATen")])

    def _facts(self, step: Step) -> facts.Facts:
        if (key := id(step.built)) not in self.kernels:
            self.kernels[key] = facts.gather(step.built.job)
            for name, spent in self.kernels[key].seconds.items():
                self.seconds[name] += spent
        return self.kernels[key]

    def add_call(self, call: Call) -> None:
        for step in call.segment.steps:
            annotator, origin = Annotator(self._facts(step)), next(iter(step.origins), None)
            # A kernel's own names mean nothing to the user.
            notes = list({x.text: x for x in annotator.notes() if "`" not in x.text}.values())
            if any("GEMM" in x.text or x.text.startswith("vectorized") for x in notes):
                notes = [x for x in notes if not x.text.startswith("not vectorized")]
            self._add_line(f"{step.title}  {where(origin)}", notes)
            done = "; ".join(x.text.partition(":")[0] for x in notes if x.kind == "good")
            for place in step.origins:
                others = ", ".join(where(x) for x in step.origins if x != place)
                text = f"step {len(self.lines)}, {step.title}" + f": {done}" * bool(done)
                self.notes.append(Note(place, "good", text + f"; fused with {others}" * bool(others)))
            self.temporaries += (x._replace(place=origin) for x in annotator.temporaries())
            self.checks += (
                x._replace(place=origin, when=f"in step {len(self.lines)}") for x in annotator.checks()
            )
        if size := call.plan.scratch_bytes:
            last = len(self.lines)
            shape = f"the tensors between steps {last - len(call.segment.steps) + 1} and {last}"
            self.temporaries.append(Temporary(None, "", shape, size, False))


def explain_events(name: str, events: Sequence[Any]) -> Explanation:
    found = _Collector()
    for event in events:
        found.add_call(event) if isinstance(event, Call) else found.add_aten(event)
    kernels = list(found.kernels.values())
    return Explanation(
        f"{name}, {setting(kernels[0].job.options)}" if kernels else f"{name}: nothing has been compiled",
        found.notes,
        [*listings([], found.notes), Listing("The steps, in the order in which they run", found.lines)],
        found.temporaries,
        found.checks,
        dict(found.seconds),
        0,
        "\n".join(f"// {x.job.origin and x.job.origin.function}\n{x.code}" for x in kernels),
    )


def explain(
    model: Callable[..., Any], /, *args: Any, options: Mapping[str, Any] | None = None, **kwargs: Any
) -> Explanation:
    """Compiles the model, calls it once, and reports what each line has become."""
    model = getattr(model, "_orig_mod", model)
    with _state.preserved(model), _report.watching() as events:
        _backend.compile_apart(model, options)(*args, **kwargs)
    return explain_events(getattr(model, "__name__", type(model).__name__), events)
