"""The compiler's reasons, in the user's own names."""

import os

from docc import _units
from docc._jit.compile.build import Job, Place
from docc._tools.explain import sources
from docc._tools.explain.facts import Element, Obstacle, Remark, Stride

_REMARKS = {
    "block-products": "its sums of products go to GEMM, a block of rows at a time",
    "coalesced": "runs as one flat loop with {other}",
    "inlined": "never stored: computed where {other} uses it",
    "jammed": "{detail} iterations go through the inner loops together",
    "packed": "a strided operand is copied into a dense array first",
    "registers": "moved inside the loop along the row, so that the sums stay in registers",
    "reordered": "swapped with the loop of {other}, to walk along memory",
    "strips": "tiled: runs in strips with its neighbours, so that the arrays between them stay in the cache",
    "time-tiles": "tiled in time: several steps run on each tile while it is in the cache",
    "transposes": "tiled, as it walks one array along rows and another along columns",
    "triangle": "tiled: the rows of a block share the part left of the diagonal",
    "unrolled": "unrolled",
    "wavefront": "skewed into a wavefront, whose iterations are independent",
}
_OPERATORS = {"floordiv": "//", "mod": "%", "pow": "**", "mul_overflows": "the overflow test of an int's *"}


class Words:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._arrays = {each.word: each for each in job.declared if each.storage}

    def line(self, place: Place, here: Place) -> str:
        there, own = self._job.source_line(place), self._job.source_line(here)
        if there is None or own is None:
            return "another loop"
        same = there.filename == own.filename
        return f"line {there.line}" if same else f"{os.path.basename(there.filename)}:{there.line}"

    def _spelled(self, element: Element) -> str:
        subscripts = element.subscripts
        if array := self._arrays.get(element.word):
            by_axis = dict(zip(array.axes, subscripts, strict=False))
            subscripts = [by_axis.get(axis, "0") for axis in range(array.example.ndim)]
        return f"{element.name}[{', '.join(subscripts)}]" if subscripts else element.name

    def element(self, element: Element, write: Element | None = None) -> str:
        """Its text in the source, or only its array if in doubt. It conflicts with `write`."""
        found = sources.subscripts(self._job.source_line(element.place), written=element.writes)
        if not element.subscripts or (spelled := self._spelled(element)) in found:
            return element.name if not element.subscripts else spelled
        names = {element.name}
        if write and write.name == element.name:
            # A view, or a helper's parameter, has another name than its memory.
            written = self.element(write)
            names.add(written.partition("[")[0])
            if write.subscripts != element.subscripts:
                found.pop(written, None)
        own = [text for text, array in found.items() if array in names] or [*found] * element.writes
        return own[0] if len(own) == 1 else found[own[0]] if own else element.name

    def remark(self, remark: Remark) -> str | None:
        text = _REMARKS[remark.kind]
        if "{other}" in text and remark.other == remark.place:
            return None
        return text.format(other=self.line(remark.other, remark.place), detail=remark.detail)

    def obstacle(self, obstacle: Obstacle, is_written: bool) -> str:
        kind, first, second = obstacle.kind, obstacle.first, obstacle.second
        line = self.line(first.place, obstacle.place)
        if kind == "while":
            return "a while loop finds out only as it runs whether there is another iteration"
        if kind == "exit":
            return f"{line} may leave the loop early"
        if kind == "host":
            return f"{line} calls back into Python"
        if kind == "slot":
            return f"`{first.name}` refers to different arrays at different times ({line})"
        if kind == "conflict" and not is_written:
            return "each step needs the result of the one before"

        def access(x: Element) -> str:
            verb = "writes" if x.writes else "reads"
            text = self.element(x, first if first.writes and x is second else None)
            return f"{verb} `{text}` ({self.line(x.place, obstacle.place)})"

        pair = f"one iteration {access(first)}, and a later one {access(second)}"
        if kind == "indirect":
            return f"{pair}, which may be the same element, as a subscript depends on data"
        if kind == "overlap" and first.name == second.name:
            return f"{pair}, and the elements of `{first.name}` share memory"
        if kind == "overlap":
            return f"{pair}, and `{first.name}` and `{second.name}` may share memory. Pass a copy of one"
        return pair

    def stride(self, stride: Stride) -> str:
        element = (
            f"`{self.element(stride.element)}` ({self.line(stride.element.place, stride.element.place)})"
        )
        if stride.is_indirect:
            return f"{element} has an address of its own in each iteration"
        step = "a whole row" if stride.bytes is None else _units.size(stride.bytes)
        return f"{element} jumps {step} from one iteration to the next, rather than walking along memory"

    def operation(self, name: str) -> str:
        return f"this CPU has no vector instruction for {_OPERATORS.get(name) or f'`{name}`'}"
