"""Reads the text of an LLVM module, as far as loops over numbers need it."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from docc._cc.errors import LeftAloneError

_WORD = r'(?:"[^"]*"|[-\w$.]+)'
LOCAL_NAME = re.compile(rf"%{_WORD}")
_LABEL = re.compile(rf"({_WORD}):")
_SUCCESSOR = re.compile(rf"label (%{_WORD})")
_HEAD = re.compile(rf"\s*(?:(%{_WORD}) = )?(?:tail |notail )?(#?\w+)\s*(.*)", re.DOTALL)
_FLAGS = re.compile(
    r"(?:(?:nuw|nsw|nusw|exact|disjoint|nneg|samesign|inbounds"
    r"|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*"
)
_OPERAND = re.compile(rf"(?:getelementptr .*\)|[%@]{_WORD}|[-+\w.]+)$")
_CALL = re.compile(rf"(\S+) @({_WORD})\((.*)\)")
_DEFINITION = re.compile(rf"^define [^@\n]*@({_WORD})\((.*)\)[^\n]*\{{\n", re.MULTILINE)
_PUNCTUATION = re.compile(r'"[^"]*"|[\[\](){}<>,]')
_LIBRARY_HEADER = re.compile(r".*/include/(c\+\+/|__|bits/)|.*/libcxx/|/usr/include/")

BINARY = frozenset(
    [
        "add",
        "sub",
        "mul",
        "sdiv",
        "udiv",
        "srem",
        "urem",
        "shl",
        "lshr",
        "ashr",
        "and",
        "or",
        "xor",
        "fadd",
        "fsub",
        "fmul",
        "fdiv",
        "frem",
    ]
)
CASTS = frozenset(
    [
        "trunc",
        "zext",
        "sext",
        "fptrunc",
        "fpext",
        "fptoui",
        "fptosi",
        "uitofp",
        "sitofp",
        "ptrtoint",
        "ptrtoaddr",
    ]
)
NUMBER_TYPES = {
    "i1": "bool",
    "i8": "i8",
    "i16": "i16",
    "i32": "i32",
    "i64": "i64",
    "float": "f32",
    "double": "f64",
    "ptr": "i64",
}
"""Those that loops may compute with, and their names in our IR."""


class Value(NamedTuple):
    type: str
    text: str
    """A name with its `%` or `@`, a literal, or a constant `getelementptr`."""

    @property
    def bits(self) -> int:
        """Of an integer or a pointer."""
        return 64 if self.type == "ptr" else int(self.type[1:])

    @property
    def is_whole(self) -> bool:
        return self.type in ("ptr", "i8", "i16", "i32", "i64")


class Operation(NamedTuple):
    """What an instruction does."""

    name: str
    """The opcode. A phi with one input and a `freeze` are a "copy"."""
    type: str
    operands: list[Value]
    detail: str = ""
    """A comparison's predicate, a call's function, or the type that a `getelementptr` steps over."""
    flags: str = ""
    sources: tuple[str, ...] = ()
    """Of a phi: the block that each operand comes from."""


def split_fields(text: str) -> list[str]:
    """At the commas outside all brackets."""
    fields, start, depth = [], 0, 0
    for found in _PUNCTUATION.finditer(text):
        if (mark := found[0]) == "," and not depth:
            fields.append(text[start : found.start()].strip())
            start = found.end()
        elif len(mark) == 1:
            depth += (mark in "[({<") - (mark in "])}>")
    return [*fields, text[start:].strip()] if text.strip() else []


def renamed(line: str, names: dict[str, str]) -> str:
    return LOCAL_NAME.sub(lambda found: names.get(found[0], found[0]), line)


def _value(text: str, type_name: str | None = None) -> Value:
    """From a field such as `ptr noundef %x`, or from a bare operand of the given type."""
    type_name, found = type_name or text.split()[0], _OPERAND.search(text)
    if found is None or "addrspace" in text or type_name not in NUMBER_TYPES:
        raise LeftAloneError("it uses a type other than pointers, integers, float and double")
    return Value(type_name, found[0])


def _call(text: str) -> Operation:
    if (found := _CALL.search(text)) is None:
        raise LeftAloneError("it calls a function that is not known here")
    return Operation("call", found[1], [_value(each) for each in split_fields(found[3])], found[2])


def _phi(fields: list[str]) -> Operation:
    type_name, _, fields[0] = fields[0].partition(" ")
    pairs = [split_fields(each.strip("[ ]")) for each in fields]
    operands = [_value(pair[0], type_name) for pair in pairs]
    name = "phi" if len(pairs) > 1 else "copy"
    return Operation(name, type_name, operands, sources=tuple(pair[1] for pair in pairs))


def _operation(opcode: str, text: str) -> Operation:
    flags = _FLAGS.match(text)[0]  # type: ignore[index]
    if opcode == "call":
        return _call(text)
    text = text[len(flags) :]
    text = text[1:-1] if text.startswith("(") else text
    fields = [each for each in split_fields(text) if not each.startswith(("!", "align "))]
    if opcode in ("load", "store") and fields[0].startswith(("volatile ", "atomic ")):
        raise LeftAloneError("it has a volatile or atomic access")
    if opcode in BINARY or opcode in ("icmp", "fcmp"):
        left = _value(fields[0] if opcode in BINARY else fields[0].partition(" ")[2])
        operands = [left, _value(fields[1], left.type)]
        if opcode in BINARY:
            return Operation(opcode, left.type, operands, flags=flags)
        return Operation(opcode, "i1", operands, fields[0].split()[0])
    if opcode in CASTS:
        source, _, target = fields[0].rpartition(" to ")
        return Operation(opcode, _value("0", target).type, [_value(source)], flags=flags)
    if opcode == "load":
        return Operation(opcode, _value("0", fields[0]).type, [_value(fields[1])])
    if opcode == "getelementptr":
        return Operation(opcode, "ptr", [_value(each) for each in fields[1:]], fields[0])
    if opcode == "phi":
        return _phi(fields)
    if opcode in ("store", "select", "fneg", "freeze", "br"):
        operands = [_value(each) for each in fields if not each.startswith("label ")]
        type_name = operands[0 if opcode == "store" else -1].type if operands else "void"
        return Operation("copy" if opcode == "freeze" else opcode, type_name, operands)
    kinds = {"invoke": "a call that may throw", "switch": "a switch"}
    raise LeftAloneError(f"it has {kinds.get(opcode, f'the instruction `{opcode}`')}")


def constant_address(value: Value) -> Operation:
    return _operation("getelementptr", value.text.removeprefix("getelementptr "))


@dataclass(eq=False)
class Instruction:
    text: str
    block: "Block"

    def __post_init__(self) -> None:
        found = _HEAD.match(self.text)
        assert found is not None
        self.result, self.opcode, self._rest = found.groups("")

    @functools.cached_property
    def operation(self) -> Operation:
        """Raises LeftAloneError for one that no lifted loop can have."""
        return _operation(self.opcode, self._rest)

    @property
    def value(self) -> Value:
        return Value(self.operation.type, self.result)

    @property
    def alignment(self) -> int:
        return int(found[1]) if (found := re.search(r", align (\d+)", self.text)) else 1

    @property
    def is_note(self) -> bool:
        """Whether it only informs a debugger or LLVM's optimizer."""
        notes = ("@llvm.dbg.", "@llvm.assume(", "@llvm.experimental.noalias.", "@llvm.lifetime.end")
        return self.opcode.startswith("#") or (self.opcode == "call" and any(x in self.text for x in notes))


@dataclass(eq=False)
class Block:
    name: str
    """With its `%`."""
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[str]:
        return _SUCCESSOR.findall(self.instructions[-1].text)

    def operations(self) -> Iterator[Instruction]:
        return (each for each in self.instructions if not each.is_note)


class Function:
    def __init__(self, name: str, parameters: str, body: str, span: tuple[int, int]) -> None:
        self.name, self.parameters = name.strip('"'), parameters
        self.span = span
        """Of the body, in the module's text."""
        self.blocks: dict[str, Block] = {}
        # A `switch`, an `invoke` and a `landingpad` go on over further lines.
        for line in re.split(r"\n(?! {3,}[^ #]| +\])", body):
            if label := _LABEL.match(line):
                block = self.blocks[f"%{label[1]}"] = Block(f"%{label[1]}")
            elif line.strip() and not line.startswith(";"):
                block.instructions.append(Instruction(line, block))

    @functools.cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {x.result: x for each in self.blocks.values() for x in each.instructions if x.result}

    def parameter(self, name: str) -> str:
        """Its declaration, or nothing if there is none."""
        return next((each for each in split_fields(self.parameters) if each.endswith(f" {name}")), "")

    def readable_bytes(self, parameter: str) -> int:
        """How far a pointer parameter is sure to be valid, as a C++ reference is."""
        found = re.search(r"\bdereferenceable\((\d+)\)", self.parameter(parameter))
        return int(found[1]) if found else 0


class Module:
    def __init__(self, text: str) -> None:
        self.text = text
        self.named_types = dict(re.findall(rf"^(%{_WORD}) = type (.*)$", text, re.MULTILINE))

    def functions_with_loops(self) -> Iterator[Function]:
        for found in _DEFINITION.finditer(self.text):
            end = self.text.index("\n}\n", found.end())
            body = self.text[found.end() : end]
            if " = phi " in body and _LABEL.match(body):
                yield Function(found[1], found[2], body, (found.end(), end))

    @functools.cached_property
    def defined_names(self) -> set[str]:
        return {found[1] for found in _DEFINITION.finditer(self.text)}

    @functools.cached_property
    def globals(self) -> dict[str, str]:
        """The text of each variable that is sure to exist, from its type on."""
        pattern = rf"^(@{_WORD}) = (?!extern_weak)(?:[\w()]+ )*?(?:global|constant) (.*)$"
        return dict(re.findall(pattern, self.text, re.MULTILINE))

    @functools.cached_property
    def _metadata(self) -> dict[str, str]:
        return dict(re.findall(r"^!(\d+) = (.*)$", self.text, re.MULTILINE))

    def _linked(self, text: str, key: str) -> str:
        found = re.search(rf"{key} !(\d+)", text)
        return self._metadata[found[1]] if found else ""

    def alias_type(self, access: Instruction) -> str:
        """The name of the C type that it loads or stores, or nothing without strict aliasing."""
        tag = re.match(r"!\{!\d+, !(\d+),", self._linked(access.text, "!tbaa"))
        found = re.match(r'!\{!"([^"]*)"', self._metadata[tag[1]]) if tag else None
        return found[1] if found else ""

    def place_of(self, instruction: Instruction) -> tuple[str, int]:
        """Its file and line. For the inlined code of a library's header, they are those of the call."""
        location = self._linked(instruction.text, "!dbg")
        while True:
            file = re.search(r'filename: "([^"]*)"', self._linked(self._linked(location, "scope:"), "file:"))
            if not (
                file and _LIBRARY_HEADER.match(file[1]) and (call := self._linked(location, "inlinedAt:"))
            ):
                break
            location = call
        line = re.search(r"line: (\d+)", location)
        name = re.sub(r"\\([0-9A-F]{2})", lambda found: chr(int(found[1], 16)), file[1]) if file else ""
        return os.fsdecode(name.encode("latin-1")), int(line[1]) if line else 0

    def source_name(self, function: Function) -> str:
        """Its name as it is written, without the mangling of C++."""
        head = self.text[self.text.rindex("\n", 0, function.span[0] - 1) : function.span[0]]
        found = re.search(r'\bname: "([^"]*)"', self._linked(head, "!dbg"))
        return found[1] if found else function.name


def never_inlined(text: str, names: re.Pattern[str]) -> str:
    """The module, in which the functions with such names keep their own code."""

    def marked(found: re.Match[str]) -> str:
        if not names.fullmatch(found[1].strip('"')):
            return found[0]
        return re.sub(r" (#\d+)(?=[^#]*$)", r" noinline \1", found[0])

    return _DEFINITION.sub(marked, text)
