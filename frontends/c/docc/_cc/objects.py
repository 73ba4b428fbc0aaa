"""What the rules of C say about the objects behind pointers: their sizes, and which are distinct."""

import re

from docc._cc import llvm_types
from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Function, Instruction, Module, split_fields
from docc._cc.polynomials import Symbol

_NUMBERS = ("short", "int", "long", "long long", "float", "double")


def size_of(name: str, function: Function, module: Module) -> int:
    """The bytes of a global or a local variable, or 0 if they are not known."""
    if (definition := function.definitions.get(name)) and definition.opcode == "alloca":
        type_name, *others = split_fields(definition.text.partition(" = alloca ")[2])
        if others[0].startswith("i"):
            return 0
    elif text := module.globals.get(name):
        type_name = llvm_types.leading_type(text)
    else:
        return 0
    try:
        return llvm_types.layout(type_name, module).size
    except LeftAloneError:
        return 0


def _is_identified(pointer: Symbol, function: Function, module: Module) -> bool:
    """Whether no other such pointer points into its object."""
    if pointer.kind != "input":
        return False
    if definition := function.definitions.get(pointer.name):
        return definition.opcode == "alloca" or bool(re.match(r"[^@]* noalias [^@]*@", definition.text))
    return pointer.name in module.globals or " noalias " in function.parameter(pointer.name)


def are_distinct(first: Symbol, second: Symbol, function: Function, module: Module) -> bool:
    pair = (first, second)
    if first == second or any(each.kind != "input" for each in pair):
        return False
    is_identified = [_is_identified(each, function, module) for each in pair]
    is_parameter = [bool(function.parameter(each.name)) for each in pair]
    # A parameter points neither to what its function makes, nor to what a `restrict` one is used for.
    is_own = [x and not each.name.startswith("@") for each, x in zip(pair, is_identified, strict=True)]
    return all(is_identified) or (is_own[0] and is_parameter[1]) or (is_own[1] and is_parameter[0])


def _alias_class(access: Instruction, module: Module) -> str | None:
    name = module.alias_type(access)
    return name if name in _NUMBERS else "pointer" if re.match(r"any .*pointer|p\d ", name) else None


def have_distinct_types(first: list[Instruction], second: list[Instruction], module: Module) -> bool:
    """Whether strict aliasing keeps the two groups of accesses apart."""
    a, b = ({_alias_class(access, module) for access in each} for each in (first, second))
    return None not in a | b and a.isdisjoint(b)
