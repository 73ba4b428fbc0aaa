"""Arrays that are declared in a loop. Each iteration of the lifted code gets one of its own."""

import re

from docc._cc import objects
from docc._cc.errors import LeftAloneError
from docc._cc.evolution import Evolution
from docc._cc.llvm_text import Instruction
from docc._cc.polynomials import Polynomial, Symbol

_ESCAPES = "it passes on the address of a local array"


class LocalArrays:
    def __init__(self, evolution: Evolution) -> None:
        self._evolution, self._region = evolution, evolution.region
        self.declarations: dict[Instruction, Symbol] = {}
        self.clearings: dict[Instruction, Symbol] = {}
        """The calls of `memset` that fill a whole one with zeros."""
        calls = [each for each in self._region.instructions if each.opcode == "call"]
        for each in (x for x in calls if x.operation.detail.startswith("llvm.lifetime.start")):
            self._declare(each)
        for each in (x for x in calls if x.operation.detail.startswith("llvm.memset")):
            address, value, size, is_volatile = (x.text for x in each.operation.operands)
            wanted = ("0", str(self.size_of(pointer := Symbol("input", address, "ptr"))), "false")
            if pointer in self.pointers and (value, size, is_volatile) == wanted:
                self.clearings[each] = pointer

    @property
    def pointers(self) -> set[Symbol]:
        return set(self.declarations.values())

    def size_of(self, pointer: Symbol) -> int:
        """That of any variable."""
        return objects.size_of(pointer.name, self._region.function, self._region.module) * (
            pointer.kind == "input"
        )

    def _declare(self, start: Instruction) -> None:
        region, pointer = self._region, Symbol("input", start.operation.operands[-1].text, "ptr")
        loops, users = region.loops_around(start.block), self._users(pointer.name)
        ends = [
            x.block for x in users if "@llvm.lifetime.end" in x.text and loops and x.block in loops[0].blocks
        ]
        is_over = any(region.flow.dominates(each, region.frames[loops[0]].latch) for each in ends)
        if not is_over or not self.size_of(pointer) or pointer in self.pointers:
            raise LeftAloneError("it declares an array or a struct")
        self.declarations[start] = pointer
        for user in (each for each in users if not each.is_note):
            if user.block in region.blocks:
                if user.opcode != "getelementptr" and not (
                    region.flow.dominates(start.block, user.block) and user.block in loops[0].blocks
                ):
                    raise LeftAloneError(_ESCAPES)
            elif (
                user.opcode != "getelementptr"
                or self._evolution.form(user.value, None).value.pointer != pointer
            ):
                raise LeftAloneError(_ESCAPES)

    def _users(self, name: str) -> list[Instruction]:
        """Those of the pointer, and of the addresses that are computed from it."""
        pattern = re.compile(rf"{re.escape(name)}(?![-\w$.])")
        lines = (x for block in self._region.function.blocks.values() for x in block.instructions)
        direct = [each for each in lines if each.result != name and pattern.search(each.text)]
        return direct + [
            x for each in direct if each.opcode == "getelementptr" for x in self._users(each.result)
        ]

    def require_hidden(self, value: Polynomial) -> None:
        """For what the lifted code computes with. The program's own variable is not the one that it fills."""
        if not self.pointers.isdisjoint(value.symbols()):
            raise LeftAloneError(_ESCAPES)
