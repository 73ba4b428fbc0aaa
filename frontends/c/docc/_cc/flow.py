"""The dominators and the natural loops of a function."""

from dataclasses import dataclass, field

from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Block, Function


@dataclass(eq=False)
class Loop:
    header: Block
    blocks: set[Block]
    """With those of the loops inside it."""
    parent: "Loop | None" = None
    children: list["Loop"] = field(default_factory=list)

    def nest(self) -> list["Loop"]:
        """This one and all inside it, outermost first."""
        return [self, *(inner for child in self.children for inner in child.nest())]


@dataclass
class Frame:
    """The edges of a loop that has one way in and one way round."""

    entry: Block
    latch: Block
    """It jumps back to the header."""
    test: Block | None
    """The header or the latch, if its branch leaves the loop."""
    exit: Block | None
    """Where the test leads."""
    breaks: list[Block]
    """The other blocks to which the loop is left."""

    @property
    def tests_first(self) -> bool:
        return self.test is not self.latch

    @property
    def exits(self) -> list[Block]:
        return [self.exit, *self.breaks] if self.exit else self.breaks


class Flow:
    def __init__(self, function: Function) -> None:
        self.successors = {x: [function.blocks[y] for y in x.successors] for x in function.blocks.values()}
        self.order = self._reverse_postorder(next(iter(function.blocks.values())))
        self.rank = {block: k for k, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for successor in self.successors[block]:
                self.predecessors[successor].append(block)
        self.dominator = self._immediate_dominators()
        self.innermost: dict[Block, Loop] = {}
        self.outermost: list[Loop] = []
        for header in self.order:
            self._add_loop(header)

    def _reverse_postorder(self, entry: Block) -> list[Block]:
        finished, seen, stack = [], {entry}, [(entry, reversed(self.successors[entry]))]
        while stack:
            if (block := next((x for x in stack[-1][1] if x not in seen), None)) is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(block)
                stack.append((block, reversed(self.successors[block])))
        return finished[::-1]

    def _immediate_dominators(self) -> dict[Block, Block]:
        """By the iteration of Cooper, Harvey and Kennedy."""
        found = {self.order[0]: self.order[0]}
        while True:
            before = dict(found)
            for block in self.order[1:]:
                common, *others = (each for each in self.predecessors[block] if each in found)
                for other in others:
                    while common is not other:
                        if self.rank[common] < self.rank[other]:
                            common, other = other, common
                        common = found[common]
                found[block] = common
            if found == before:
                return found

    def dominates(self, first: Block, second: Block) -> bool:
        while self.rank[second] > self.rank[first]:
            second = self.dominator[second]
        return second is first

    def _add_loop(self, header: Block) -> None:
        waiting = [each for each in self.predecessors[header] if self.dominates(header, each)]
        if not waiting:
            return
        loop = Loop(header, {header}, self.innermost.get(header))
        while waiting:
            if (block := waiting.pop()) not in loop.blocks:
                loop.blocks.add(block)
                waiting += self.predecessors[block]
        (loop.parent.children if loop.parent else self.outermost).append(loop)
        self.innermost.update(dict.fromkeys(loop.blocks, loop))

    def loops_around(self, block: Block) -> list[Loop]:
        """Innermost first."""
        found, loop = [], self.innermost.get(block)
        while loop is not None:
            found.append(loop)
            loop = loop.parent
        return found

    def frame(self, loop: Loop) -> Frame:
        edges = [(x, y) for x in sorted(loop.blocks, key=self.rank.__getitem__) for y in self.successors[x]]
        exits = [(x, y) for x, y in edges if y not in loop.blocks]
        entries = [x for x in self.predecessors[loop.header] if x not in loop.blocks]
        latches = [x for x, y in edges if y is loop.header]
        jumps_in = any(self.rank[y] <= self.rank[x] and not self.dominates(y, x) for x, y in edges)
        if jumps_in or len(entries) != 1 or entries[0].instructions[-1].opcode != "br":
            raise LeftAloneError("it can be entered in several ways")
        if len(latches) != 1 or self.innermost[latches[0]] is not loop or not exits:
            raise LeftAloneError("a loop inside it jumps to its start, or it has no end")
        tests = [(x, y) for x, y in exits if x in (loop.header, latches[0])]
        test, exit_block = tests[0] if tests else (None, None)
        return Frame(entries[0], latches[0], test, exit_block, [y for _, y in exits if y is not exit_block])
