"""The sizes of LLVM's types on x86-64."""

import re
from typing import NamedTuple

from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Module, split_fields

SCALAR_BYTES = {
    "i1": 1,
    "i8": 1,
    "i16": 2,
    "i32": 4,
    "i64": 8,
    "i128": 16,
    "ptr": 8,
    "half": 2,
    "bfloat": 2,
    "float": 4,
    "double": 8,
    "x86_fp80": 16,
    "fp128": 16,
}


class Layout(NamedTuple):
    size: int
    alignment: int
    element: str | None = None
    """The type of an array's elements."""
    fields: tuple[tuple[int, str], ...] = ()
    """The offset and the type of each field of a struct."""


def _rounded_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def layout(type_name: str, module: Module) -> Layout:
    text = module.named_types.get(type_name, type_name)
    if text in SCALAR_BYTES:
        return Layout(SCALAR_BYTES[text], SCALAR_BYTES[text])
    if array := re.fullmatch(r"\[(\d+) x (.*)\]", text):
        element = layout(array[2], module)
        return Layout(int(array[1]) * element.size, element.alignment, array[2])
    if not (struct := re.fullmatch(r"(<?)\{(.*)\}>?", text)):
        raise LeftAloneError(f"it addresses memory of the type {text}")
    fields, size, alignment = [], 0, 1
    for name in split_fields(struct[2]):
        part = layout(name, module)
        own_alignment = 1 if struct[1] else part.alignment
        fields.append((_rounded_up(size, own_alignment), name))
        size, alignment = fields[-1][0] + part.size, max(alignment, own_alignment)
    return Layout(_rounded_up(size, alignment), alignment, fields=tuple(fields))


def leading_type(text: str) -> str:
    """From a type that a value follows."""
    depth = 0
    for found in re.finditer(r'"[^"]*"|[\[\]{}<>, ]', text):
        if not depth and found[0] in ", ":
            return text[: found.start()]
        depth += (found[0] in "[{<") - (found[0] in "]}>")
    return text
