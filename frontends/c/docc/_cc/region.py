"""Consecutive loop nests, with the statements between them, that are lifted as one."""

import itertools

from docc._cc import objects
from docc._cc.errors import LeftAloneError
from docc._cc.flow import Flow, Loop
from docc._cc.llvm_text import LOCAL_NAME, Block, Function, Instruction, Module
from docc._cc.llvm_types import SCALAR_BYTES
from docc._cc.polynomials import Symbol
from docc._errors import SourceLine

_MAX_INSTRUCTIONS = 5000
_MAX_DEPTH = 10


def blocks_between(flow: Flow, first: Loop, second: Loop) -> list[Block] | None:
    """None unless the second loop always follows the first, and only that."""
    found: list[Block] = []
    block = flow.frame(first).exit
    while block is not second.header:
        if block is None or len(flow.predecessors[block]) != 1 or len(flow.successors[block]) != 1:
            return None
        found.append(block)
        block = flow.successors[block][0]
    return found


class Region:
    def __init__(self, module: Module, function: Function, flow: Flow, nests: list[Loop]) -> None:
        self.module, self.function, self.flow, self.nests = module, function, flow, nests
        self.loops = [loop for nest in nests for loop in nest.nest()]
        self.frames = {loop: flow.frame(loop) for loop in self.loops}
        if any(self.frames[nest].breaks for nest in nests):
            raise LeftAloneError("it can end in the middle of an iteration")
        self.blocks = {block for nest in nests for block in nest.blocks}
        for pair in itertools.pairwise(nests):
            if (between := blocks_between(flow, *pair)) is None:
                raise LeftAloneError("it does not always follow the loop before it")
            self.blocks.update(between)
        ordered = sorted(self.blocks, key=flow.rank.__getitem__)
        self.instructions = [each for block in ordered for each in block.operations()]
        depth = max(len(self.loops_around(loop.header)) for loop in self.loops)
        if len(self.instructions) > _MAX_INSTRUCTIONS or depth > _MAX_DEPTH:
            raise LeftAloneError("it is too large")
        if any("!llvm.access.group" in each.text for each in self.instructions):
            raise LeftAloneError("it has a pragma")

    def source_line(self, instruction: Instruction) -> SourceLine:
        return SourceLine(*self.module.place_of(instruction), self.module.source_name(self.function))

    def definition(self, name: str) -> Instruction | None:
        """None for what is defined outside."""
        found = self.function.definitions.get(name)
        return found if found is not None and found.block in self.blocks else None

    def loops_around(self, block: Block | None) -> list[Loop]:
        """Those of the region, innermost first. None stands for the place after it."""
        return [each for each in self.flow.loops_around(block) if each in self.frames] if block else []

    def loops_left(self, source: Block, place: Block | None) -> list[Loop]:
        """Those around the source and not around the place, innermost first."""
        return [each for each in self.loops_around(source) if place not in each.blocks]

    def loops_that_must_run(self, block: Block) -> list[Loop]:
        """For the block to run; outermost first. A header runs even if its loop's body does not."""
        return [each for each in reversed(self.loops_around(block)) if each.header is not block]

    def always_runs(self, block: Block) -> bool:
        """Whether no branch skips it in an iteration of the loops around it."""
        for loop in self.loops_around(block):
            if self.frames[loop].breaks or not self.flow.dominates(block, self.frames[loop].latch):
                return False
            block = loop.header
        return True

    def is_always_readable(self, load: Symbol) -> bool:
        """Whether it loads from a global variable, or through a C++ reference."""
        (address,) = load.arguments
        if len(base := address.factors()) != 1 or base[0].kind != "input" or address.offset < 0:
            return False
        end = address.offset + SCALAR_BYTES[load.type]
        return end <= (
            objects.size_of(base[0].name, self.function, self.module)
            or self.function.readable_bytes(base[0].name)
        )

    def results(self) -> list[Instruction]:
        """Those whose values the rest of the function uses."""
        others = (block for block in self.function.blocks.values() if block not in self.blocks)
        lines = (
            each.text for block in others for each in block.instructions if not each.opcode.startswith("#")
        )
        used = set(LOCAL_NAME.findall("\n".join(lines)))
        return [each for each in self.instructions if each.result in used]
