"""Gives each loop its own blocks before it, after it and for the jump back, which LLVM often merges away.

A small switch in a loop becomes branches.
"""

import re

from docc._cc.flow import Flow, Loop
from docc._cc.llvm_text import Block, Function, Instruction, renamed, split_fields

_MAX_CASES = 16


def _merge_edges(function: Function, sources: list[Block], target: Block) -> None:
    """Sends the edges from the sources through one new block, if they can be."""
    if any(each.instructions[-1].opcode not in ("br", "switch") for each in sources):
        return
    name = f"%docc.edge{len(function.blocks)}"
    between = function.blocks[name] = Block(name)
    names = {each.name for each in sources}
    for k, phi in enumerate(target.instructions):
        if phi.opcode != "phi":
            continue
        head, _, rest = phi.text.partition(" [ ")
        fields = split_fields(f"[ {rest}")
        moved = [x for x in fields if x.startswith("[") and split_fields(x[1:-1])[1] in names]
        values = {split_fields(each[1:-1])[0] for each in moved}
        if len(values) > 1:
            values = {f"{name}.{k}"}
            text = f"  {name}.{k} = {head.partition(' = ')[2]} {', '.join(moved)}"
            between.instructions.append(Instruction(text, between))
        kept = [f"[ {values.pop()}, {name} ]", *(each for each in fields if each not in moved)]
        target.instructions[k] = Instruction(f"{head} {', '.join(kept)}", target)
    between.instructions.append(Instruction(f"  br label {target.name}", between))
    for each in sources:
        each.instructions[-1] = Instruction(renamed(each.instructions[-1].text, {target.name: name}), each)


def _lower_switch(function: Function, block: Block) -> None:
    """Makes a chain of branches of it. LLVM makes a switch of that again."""
    text = block.instructions[-1].text
    head = re.match(r"\s*switch (\w+) (\S+), label (\S+) \[", text)
    cases = re.findall(r"^\s+\w+ (-?\d+), label (\S+)$", text, re.MULTILINE)
    if head is None or not 0 < len(cases) <= _MAX_CASES or len(cases) + 1 != len(block.successors):
        return
    values: dict[str, list[str]] = {}
    for value, target in cases:
        values.setdefault(target, []).append(value)
    values.pop(head[3], None)
    tail, current = "".join(re.findall(r", !dbg !\d+", text)), block
    block.instructions.pop()
    for target, own in [*values.items(), (head[3], [])]:
        name = f"%docc.case{len(function.blocks)}"
        lines = [f"  {name}.any0 = or i1 false, false"] * bool(own)
        for k, value in enumerate(own):
            lines.append(f"  {name}.is{k} = icmp eq {head[1]} {head[2]}, {value}")
            lines.append(f"  {name}.any{k + 1} = or i1 {name}.any{k}, {name}.is{k}")
        lines.append(
            f"  br i1 {name}.any{len(own)}, label {target}, label {name}" if own else f"  br label {target}"
        )
        current.instructions += [Instruction(line + tail, current) for line in lines]
        _rename_source(function.blocks[target], block.name, current.name)
        if own:
            current = function.blocks[name] = Block(name)


def _rename_source(block: Block, old: str, new: str) -> None:
    """In its phis, which name a switch's block once for each case."""
    for k, phi in enumerate(block.instructions):
        if phi.opcode == "phi":
            head, _, rest = phi.text.partition(" [ ")
            fields = [x.replace(f", {old} ]", f", {new} ]") for x in split_fields(f"[ {rest}")]
            own = [x for j, x in enumerate(fields) if not (x.endswith(f", {new} ]") and x in fields[:j])]
            block.instructions[k] = Instruction(f"{head} {', '.join(own)}", block)


def _loops(flow: Flow) -> list[Loop]:
    return [loop for nest in flow.outermost for loop in nest.nest()]


def normalized_flow(function: Function) -> Flow:
    """Changes the function."""
    flow = Flow(function)
    if switches := [each for each in flow.innermost if each.instructions[-1].opcode == "switch"]:
        for block in sorted(switches, key=flow.rank.__getitem__):
            _lower_switch(function, block)
        flow = Flow(function)
    for block in flow.order:
        loop = flow.innermost.get(block)
        for target in dict.fromkeys(flow.successors[block]) if loop else ():
            if loop and target not in loop.blocks and len(flow.predecessors[target]) > 1:
                _merge_edges(function, [block], target)
    flow = Flow(function)
    for loop in _loops(flow):
        before = flow.predecessors[loop.header]
        latches, entries = (
            [x for x in before if x in loop.blocks],
            [x for x in before if x not in loop.blocks],
        )
        if len(latches) > 1:
            _merge_edges(function, latches, loop.header)
        if len(entries) > 1 or len(flow.successors[entries[0]]) > 1:
            _merge_edges(function, entries, loop.header)
    return Flow(function)
