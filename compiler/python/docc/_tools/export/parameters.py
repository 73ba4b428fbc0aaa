"""The C parameters of an exported function, and the words that they become."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from docc import _arena
from docc._sources import Step
from docc._staging.trace.inputs import Declared
from docc._staging.trace.traced import Traced
from docc._tools.export import c_text
from docc._tools.export.library import Library


def _is_written(each: Declared) -> bool:
    return bool(each.storage and each.storage.stores)


def _rank(traced: Traced, position: int) -> list[tuple[int, str]]:
    """By argument, then items as they come and attributes by name, whatever the body reads first."""
    arguments = len(traced.examples) - len(traced.sources)
    if position < arguments:
        return [(position, "")]
    step, parent, _, key, *_ = traced.sources[position - arguments]
    if parent < 0:
        return []
    holder = traced.examples[parent]
    index = list(holder).index(key) if isinstance(holder, dict) and step == Step.ITEM else key
    return [*_rank(traced, parent), (index, "") if isinstance(index, int) else (-1, str(key))]


class Parameters:
    """One for each number and array in the arguments, under the same name in every trace."""

    def __init__(self, forms: Sequence[Traced], library: Library) -> None:
        traces = [list(form.declared.values()) for form in forms]
        ranked = [(_rank(form, k), each) for form in forms for k, each in form.declared.items()]
        everything = [each for _, each in sorted(ranked, key=lambda x: x[0])]
        self._written = {id(x.example) for x in everything if _is_written(x)}
        self._given = {x.name: x for x in everything if not x.is_global}
        if any(
            len({x.name for x in trace if not x.is_global}) < sum(not x.is_global for x in trace)
            for trace in traces
        ):
            raise ValueError("Two values in the arguments have one name. Pass them one by one.")
        self.public: list[str] = []
        """As the header declares them. A tilde stands for a space where no line may break."""
        self.private: list[str] = []
        self.notes: list[str] = []
        self._names = c_text.Names([library.name, f"{library.name}_result", "result"])
        self._pretty = {name: self._names(name) for name in self._given}
        self._own: dict[str, list[str]] = {}
        for each in self._given.values():
            self._declare(each)
        self._globals = self._bake(
            {id(x.example): x.example for x in everything if x.is_global and x.storage}, library
        )

    def _add(self, each: Declared, kind: str, name: str) -> None:
        self._own.setdefault(each.name, []).append(own := f"docc_a{len(self.private)}")
        self.public.append(f"{kind} {name}".replace(" ", "~"))
        self.private.append(f"{kind} {own}")

    def _declare(self, each: Declared) -> None:
        name, example = self._pretty[each.name], each.example
        dtype = np.asarray(example).dtype
        if each.storage is None:
            for part in (
                [self._names(f"{name}_real"), self._names(f"{name}_imag")] if dtype.kind == "c" else [name]
            ):
                self._add(each, c_text.value_type(dtype), part)
            return
        if not example.flags.c_contiguous:
            raise ValueError(
                f"An exported function takes arrays in C order, and {each.name} is not. Make it so."
            )
        writes = id(example) in self._written
        self._add(each, f"{'const ' * (not writes)}{c_text.element_type(dtype)}*", name)
        extents = [
            self._names(f"{name}_n{axis}") if axis in each.axes else "1" for axis in range(example.ndim)
        ]
        for axis in each.axes:
            self._add(each, "int64_t", extents[axis])
        self.notes.append(f"  {name}: {dtype}[{', '.join(extents)}]{', written' * writes}")

    def _bake(self, arrays: dict[int, Any], library: Library) -> dict[int, str]:
        copies = _arena.copies(list(arrays.values()))
        blocks: dict[int, Any] = {id(copy.base): copy.base for copy in copies}
        names = {
            key: library.add_data(block, is_written=bool(self._written & {*arrays}))
            for key, block in blocks.items()
        }
        return {
            key: f"{names[id(copy.base)]} + {copy.ctypes.data - blocks[id(copy.base)].ctypes.data}"
            for key, copy in zip(arrays, copies, strict=True)
        }

    @property
    def writes_globals(self) -> bool:
        return bool(self._written & {*self._globals})

    def checks(self) -> Iterator[str]:
        """Statements that return if the arrays are not as the compiled code takes them to be."""
        arrays = [x for x in self._given.values() if x.storage]
        for each in arrays:
            (data, *extents), dtype = self._own[each.name], each.example.dtype
            shape = f"{len(extents)}, (int64_t[]){{{', '.join([*extents, '0'])}}}"
            sizes = f"{dtype.itemsize}, {c_text.component_bytes(dtype)}"
            yield f"const int64_t {data}_bytes = docc_bytes({data}, {sizes}, {shape});"
            problem = f"{self._pretty[each.name]} is null or misaligned, or has an impossible extent"
            yield c_text.refusal(f"{data}_bytes < 0", problem)
        for a, b in itertools.combinations(arrays, 2):
            if self._written & {id(a.example), id(b.example)}:
                x, y = self._own[a.name][0], self._own[b.name][0]
                problem = f"{self._pretty[a.name]} and {self._pretty[b.name]} overlap"
                yield c_text.refusal(f"docc_overlap({x}, {x}_bytes, {y}, {y}_bytes)", problem)

    def view(self, each: Declared) -> tuple[str, list[str], list[str]]:
        """An array's address, its extents, and its strides in components."""
        example, size = each.example, c_text.component_bytes(each.example.dtype)
        if each.is_global:
            return (
                self._globals[id(example)],
                list(map(str, example.shape)),
                [str(x // size) for x in example.strides],
            )
        data, *own = self._own[each.name]
        shape = [own[each.axes.index(axis)] if axis in each.axes else "1" for axis in range(example.ndim)]
        return (
            data,
            shape,
            [" * ".join([str(example.itemsize // size), *shape[axis + 1 :]]) for axis in range(example.ndim)],
        )

    def words(self, trace: Sequence[Declared]) -> Iterator[str]:
        """As compiler/bindings/signature.h has them."""
        for each in sorted(trace, key=lambda x: x.word):
            if each.storage:
                data, shape, strides = self.view(each)
                yield f"{{.p = (void*)({data})}}"
                yield from (f"{{.i = {x}}}" for axis in each.axes for x in (shape[axis], strides[axis]))
            elif each.is_global:
                yield from c_text.words(each.example)
            else:
                field = "f" if np.asarray(each.example).dtype.kind in "fc" else "i"
                yield from (f"{{.{field} = {name}}}" for name in self._own[each.name])
