"""Gives each loop its own blocks before it, after it and for the jump back, which LLVM often merges away."""

from docc._cc.flow import Flow, Loop
from docc._cc.llvm_text import Block, Function, Instruction, renamed, split_fields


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


def _loops(flow: Flow) -> list[Loop]:
    return [loop for nest in flow.outermost for loop in nest.nest()]


def normalized_flow(function: Function) -> Flow:
    """Changes the function."""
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
