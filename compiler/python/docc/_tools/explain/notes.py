"""Draws conclusions about each line from the facts."""

import collections
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docc._jit.compile.build import Place
from docc._tools.explain import facts
from docc._tools.explain.explanation import Check, Note, Temporary
from docc._tools.explain.facts import Facts, Item
from docc._tools.explain.words import Words

_DTYPES = {"bool": "bool", "index": "int64", "bf16": "bfloat16"}
_KINDS = {"f": "float", "i": "int", "u": "uint"}
# Shorter loops than this are no loss to scalar code.
_FEW_TRIPS = 8


class _Loop(NamedTuple):
    item: Item
    around: tuple[Item, ...]

    @property
    def is_parallel(self) -> bool:
        return self.item.schedule.parallel or bool(self.around and self.around[-1].schedule.parallel_inner)

    @property
    def is_innermost(self) -> bool:
        return not any(x.is_loop for x in self.item.body)

    def is_within(self, *flags: str) -> bool:
        return any(getattr(x.schedule, flag) for x in self.around for flag in flags)

    def holds(self, *flags: str) -> bool:
        return any(getattr(x.schedule, flag) for x, _ in facts.walk([self.item]) for flag in flags)

    @property
    def cycles(self) -> float:
        """Roughly, over the whole call."""
        cycles = self.item.cycles or sum(x.cycles or 0 for x in self.item.body) * 24 or 100
        for outer in self.around:
            cycles *= 24 if outer.trips is None else outer.trips
        return cycles


def _dtype(name: str) -> str:
    return _DTYPES.get(name) or _KINDS[name[0]] + name[1:]


class Annotator:
    def __init__(self, known: Facts) -> None:
        self._facts, self._job, self._words = known, known.job, Words(known.job)
        self._all = [_Loop(*each) for each in facts.walk(known.after)]
        self._loops: dict[Place, list[_Loop]] = collections.defaultdict(list)
        for each in self._all:
            if each.item.is_loop:
                self._loops[each.item.place].append(each)

    def _note(self, place: Place, kind: str, text: str, weight: float | None = 0) -> Note:
        return Note(self._job.source_line(place), kind, text, weight)

    def notes(self) -> Iterator[Note]:
        yield from self._about_passes()
        for place, loops in self._loops.items():
            yield from self._about_products(place, loops)
            if plain := [x for x in loops if not x.item.schedule.product and not x.is_within("product")]:
                on_gpu = self._job.options.on_gpu
                yield from (self._about_kernels if on_gpu else self._about_threads)(place, plain)
                yield from () if on_gpu else self._about_vectors(place, plain)
        for each in self._all:
            if each.item.kind == "host":
                yield self._about_host_call(each)
            elif each.item.kind == "array" and each.item.bytes is None and each.around:
                outer = each.around[-1].place
                if any(x.place == outer and x.kind == "slot" for x in self._facts.obstacles):
                    line = self._words.line(outer, each.item.place)
                    text = f"makes a new array of another size in each iteration of {line}. Try filling one"
                    yield self._note(each.item.place, "slow", text, None)

    def _about_passes(self) -> Iterator[Note]:
        groups: dict[Place, set[Place]] = {}
        for remark in self._facts.remarks:
            if remark.kind == "fused":
                group = {x for place in (remark.place, remark.other) for x in groups.get(place, {place})}
                groups |= dict.fromkeys(group, group)
            elif text := self._words.remark(remark):
                yield self._note(remark.place, "good", text)
        for place, group in groups.items():
            if others := dict.fromkeys(self._words.line(x, place) for x in sorted(group - {place})):
                yield self._note(place, "good", f"fused with {', '.join(others)}")

    def _about_products(self, place: Place, loops: Sequence[_Loop]) -> Iterator[Note]:
        for product in (x.item for x in loops if x.item.schedule.product):
            yield self._note(place, "good", "a matrix product, sent to GEMM")
            own = {x.place for x, around in facts.walk([product]) if x.is_loop or len(around) == 3}
            steps = product.body[0].body
            after = steps[max((k for k, x in enumerate(steps) if x.is_loop), default=0) + 1 :]
            for other in {x.place for x in after} - own:
                line = self._words.line(place, other)
                yield self._note(other, "good", f"fused into the matrix product of {line}")

    def _obstacle(self, place: Place, stops: str) -> str | None:
        found = (x for x in self._facts.obstacles if x.place == place and getattr(x, stops))
        return next((self._words.obstacle(x, place in self._facts.written) for x in found), None)

    def _about_kernels(self, place: Place, loops: Sequence[_Loop]) -> Iterator[Note]:
        reason = self._obstacle(place, "stops_threads")
        if any(x.item.schedule.grid for x in loops):
            yield self._note(place, "good", "a GPU kernel")
        elif any(x.is_within("grid") for x in loops):
            if reason and not any(x.is_parallel for x in loops):
                yield self._note(place, "info", f"runs in order within the kernel: {reason}")
        elif any(x.holds("grid", "product") for x in loops):
            yield self._note(
                place, "info", "launches kernels from the host" + (f": {reason}" if reason else "")
            )
        else:
            text = "runs on the host" + (f": {reason}" if reason else "")
            yield self._note(place, "slow", text, max(x.cycles for x in loops))

    def _about_threads(self, place: Place, loops: Sequence[_Loop]) -> Iterator[Note]:
        if self._job.options.target != "openmp":
            return
        why = "too little work for threads"
        if self._job.trace.shares_cores:
            why = "too little work to take the cores from the threads of NumPy's linear algebra"
        least = self._job.for_compiler().parallel_min_work
        if shared := [x.item for x in loops if x.is_parallel]:
            if all(not x.schedule.fixed and x.cycles is not None and x.cycles < least for x in shared):
                yield self._note(place, "info", f"parallel, but at these sizes {why}")
            else:
                totals = any(x.schedule.has_totals for x in shared)
                yield self._note(
                    place, "good", "parallel" + ", with totals of its own for each thread" * totals
                )
            return
        if any(
            x.is_within("parallel", "parallel_inner") or any(y.schedule.lanes > 1 for y in x.around)
            for x in loops
        ):
            return
        reason = self._obstacle(place, "stops_threads")
        if any(x.holds("parallel", "parallel_inner", "product") for x in loops):
            if reason:
                yield self._note(place, "info", f"runs in order, with threads inside: {reason}")
        elif reason:
            yield self._note(place, "slow", f"not parallel: {reason}", max(x.cycles for x in loops))
        elif all(x.item.cycles is not None and x.item.cycles < least for x in loops):
            yield self._note(place, "info", f"not parallel: {why}")
        else:
            yield self._note(place, "info", "not parallel: the cost model has left it to one thread")

    def _about_vectors(self, place: Place, loops: Sequence[_Loop]) -> Iterator[Note]:
        vectors = [x for x in loops if x.item.schedule.lanes > 1]
        chosen = vectors or [
            x for x in loops if x.is_innermost and not any(y.schedule.lanes > 1 for y in x.around)
        ]
        if not chosen:
            return
        loop = max(chosen, key=lambda x: x.cycles)
        item, strides = loop.item, [self._words.stride(x) for x in loop.item.strides[:2]]
        if vectors:
            more = f", {item.schedule.unroll} vectors a step" if item.schedule.unroll > 1 else ""
            yield self._note(place, "good", f"vectorized: {item.schedule.lanes} lanes{more}")
            if item.scalar_operation:
                strides.append(self._words.operation(item.scalar_operation))
        elif self._job.options.target != "none":
            reason = self._why_scalar(place, item) or (
                strides.pop(0) if strides else "the cost model has left it scalar"
            )
            is_short = item.trips is not None and item.trips < _FEW_TRIPS
            yield self._note(place, "info" if is_short else "slow", f"not vectorized: {reason}", loop.cycles)
        elif reason := self._obstacle(place, "stops_vectors") or "":
            yield self._note(place, "slow", f"runs in order on any target: {reason}", loop.cycles)
        for text in strides:
            yield self._note(place, "slow", text, loop.cycles)

    def _why_scalar(self, place: Place, item: Item) -> str | None:
        if not dict(self._job.options.pass_options).get("vectorize.enabled", True):
            return "vectorize.enabled is off"
        if reason := self._obstacle(place, "stops_vectors"):
            return reason
        if not item.has_vector_form:
            if array := next((x for x in item.body if x.kind == "array"), None):
                return f"{self._words.line(array.place, place)} makes a new array in each iteration"
            if check := next((x for x in item.body if x.kind == "check"), None):
                return f"{self._words.line(check.place, place)} may raise after an array has been written"
            return "its body has no vector form"
        if item.scalar_operation:
            return self._words.operation(item.scalar_operation)
        return "it is too short" if item.trips is not None and item.trips < _FEW_TRIPS else None

    def _about_host_call(self, call: _Loop) -> Note:
        title = facts.host_call_title(self._job, call.item)
        text = f"a host call: `{title}` runs in Python" if title else "a host call: this goes back to Python"
        if not call.around:
            return self._note(call.item.place, "slow" if title else "info", text, None)
        loop = self._words.line(call.around[-1].place, call.item.place)
        if call.item.is_conditional:
            return self._note(call.item.place, "slow", f"{text}, whenever the loop of {loop} gets here")
        return self._note(call.item.place, "slow", f"{text}, in each iteration of {loop}", 100 * call.cycles)

    def temporaries(self) -> Iterator[Temporary]:
        for item, around in self._all:
            if item.kind == "array":
                named = any(x.is_named and x.buffer.name == item.name for x in self._job.trace.storages)
                yield Temporary(
                    self._job.source_line(item.place),
                    item.name if named else "",
                    f"{_dtype(item.type)}[{', '.join('?' if n is None else f'{n:.0f}' for n in item.shape)}]",
                    None if item.bytes is None else int(item.bytes),
                    bool(around),
                )

    def checks(self) -> Iterator[Check]:
        for item, around in self._all:
            if item.kind != "check" or any(
                x.item.kind == "host" and x.item.place == item.place and x.item.is_conditional
                for x in self._all
            ):
                continue
            where = "once"
            if around:
                versions = self._loops[around[-1].place]
                is_spared = any(
                    x.is_innermost and all(y.kind != "check" for y in x.item.body) for x in versions
                )
                loop = self._words.line(around[-1].place, item.place)
                where = f"before the loop of {loop}" if is_spared else f"in each iteration of {loop}"
            failure = self._job.trace.failures[item.site]
            message = str(failure.arguments[0]) if failure.arguments else ""
            message = message.format(*["..."] * 6) if failure.is_template else message
            yield Check(
                self._job.source_line(item.place), f"{failure.kind.__name__}: {message}".rstrip(": "), where
            )
