"""Puts the call of a region's entry before the region, whose own loops stay as the other branch."""

import re
from typing import NamedTuple

from docc._cc.entry_text import Entry, word_type
from docc._cc.llvm_text import Function, Module, Value, renamed
from docc._cc.region import Region


class Splice(NamedTuple):
    region: Region
    entry: Entry


def _widening(value: Value) -> str:
    return {"float": "fpext", "i1": "zext"}.get(
        value.type, "bitcast" if word_type(value) == value.type else "sext"
    )


def _narrowing(value: Value) -> str:
    return "fptrunc" if value.type == "float" else "bitcast" if word_type(value) == value.type else "trunc"


def _redirect(blocks: dict[str, list[str]], source: str, target: str, between: str) -> None:
    """Sends an edge through a new block."""
    blocks[source][-1] = renamed(blocks[source][-1], {target: between})
    blocks[target] = [renamed(x, {source: between}) if " = phi " in x else x for x in blocks[target]]


def _call(entry: Entry, own: str, location: str) -> list[str]:
    """An input that the loops would not have used may be undefined, so each is frozen."""
    lines, arguments = [], []
    for k, value in enumerate(entry.inputs):
        lines.append(f"  {own}.frozen{k} = freeze {value.type} {value.text}")
        lines.append(
            f"  {own}.input{k} = {_widening(value)} {value.type} {own}.frozen{k} to {word_type(value)}"
        )
        arguments.append(f"{word_type(value)} {own}.input{k}")
    lines.append(
        f"  {own}.status = call i32 @{entry.name}({', '.join([*arguments, f'ptr {own}.results'])}){location}"
    )
    return [*lines, f"  {own}.has_run = icmp ne i32 {own}.status, 0"]


def _add_call(blocks: dict[str, list[str]], splice: Splice) -> None:
    (region, entry), own = splice, f"%{splice.entry.name}"
    header, last = region.nests[0].header.name, region.frames[region.nests[-1]]
    assert last.test is not None
    assert last.exit is not None
    location = re.search(r", !dbg !\d+", "\n".join(each.text for each in region.instructions))
    next(iter(blocks.values())).insert(
        0, f"  {own}.results = alloca [{len(entry.results) + 1} x i64], align 8"
    )
    _redirect(blocks, region.frames[region.nests[0]].entry.name, header, f"{own}.gate")
    _redirect(blocks, last.test.name, last.exit.name, f"{own}.join")
    branch = f"  br i1 {own}.has_run, label {own}.done, label {header}"
    blocks[f"{own}.gate"] = [*_call(entry, own, location[0] if location else ""), branch]
    blocks[f"{own}.done"], blocks[f"{own}.join"] = (
        [f"  br label {own}.join"],
        [f"  br label {last.exit.name}"],
    )


def _add_results(blocks: dict[str, list[str]], splice: Splice) -> None:
    """The rest of the function gets each value from whichever branch has run."""
    (region, entry), own = splice, f"%{splice.entry.name}"
    inside, last = {each.name for each in region.blocks}, region.frames[region.nests[-1]].test
    assert last is not None
    names = {each.result: f"{own}.result{k}" for k, each in enumerate(entry.results)}
    for name in blocks.keys() - inside if names else ():
        blocks[name] = [renamed(line, names) for line in blocks[name]]
    for k, value in enumerate(each.value for each in entry.results):
        blocks[f"{own}.done"][-1:-1] = [
            f"  {own}.place{k} = getelementptr i64, ptr {own}.results, i64 {k}",
            f"  {own}.word{k} = load {word_type(value)}, ptr {own}.place{k}, align 8",
            f"  {own}.value{k} = {_narrowing(value)} {word_type(value)} {own}.word{k} to {value.type}",
        ]
        sources = f"[ {value.text}, {last.name} ], [ {own}.value{k}, {own}.done ]"
        phi = f"  {names[value.text]} = phi {value.type} {sources}"
        blocks[f"{own}.join"].insert(0, phi)


def _body(function: Function, splices: list[Splice]) -> str:
    blocks = {name: [each.text for each in block.instructions] for name, block in function.blocks.items()}
    for add in (_add_call, _add_results):
        for splice in splices:
            add(blocks, splice)
    return "\n".join("\n".join([f"{name[1:]}:", *lines]) for name, lines in blocks.items())


def spliced(module: Module, splices: list[Splice]) -> str:
    """The module's new text. The splices are in its order."""
    parts, done = [], 0
    for function in dict.fromkeys(each.region.function for each in splices):
        own = [each for each in splices if each.region.function is function]
        parts += [module.text[done : function.span[0]], _body(function, own)]
        done = function.span[1]
    declarations = (
        f"declare i32 @{each.name}({', '.join([*map(word_type, each.inputs), 'ptr'])})\n"
        for _, each in splices
    )
    return "".join([*parts, module.text[done:], *declarations])
