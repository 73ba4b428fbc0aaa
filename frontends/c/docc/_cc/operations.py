"""LLVM's arithmetic as expressions of our IR. Integers are held in signed types, which wrap."""

import math
import struct

from docc import _core
from docc._cc.errors import LeftAloneError
from docc._cc.functions import function_of
from docc._cc.llvm_text import CASTS, NUMBER_TYPES, Module, Operation, Value
from docc._core import Expr, cast, op

_AS_THEY_ARE = {
    "fadd": "add",
    "fsub": "sub",
    "fmul": "mul",
    "fdiv": "div",
    "frem": "fmod",
    "fneg": "neg",
    **{name: name for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "select")},
    "ashr": "shr",
}
_UNSIGNED = {"udiv": "floordiv", "urem": "mod", "lshr": "shr", "umin": "min", "umax": "max"}


def literal(value: Value) -> Expr:
    type_name, text = NUMBER_TYPES[value.type], value.text
    if text in ("undef", "poison", "null", "true", "false"):
        return _core.const(type_name, text == "true")
    if value.is_whole:
        return _core.const(type_name, int(text))
    number = (
        struct.unpack(">d", bytes.fromhex(text[2:].zfill(16)))[0] if text.startswith("0x") else float(text)
    )
    if math.isnan(number) and text != "0x7FF8000000000000":
        raise LeftAloneError("it has a NaN with a sign or a payload")
    return _core.const(type_name, number)


def _unsigned(value: Expr) -> Expr:
    return cast("u8" if value.type == "bool" else f"u{value.type[1:]}", value)


def _signed(value: Expr) -> Expr:
    """A bit that is set counts as -1."""
    return -cast("i8", value) if value.type == "bool" else value


def compared(relation: str, a: Expr, b: Expr) -> Expr:
    mirrored = {"gt": "lt", "ge": "le"}
    return op(mirrored[relation], b, a) if relation in mirrored else op(relation, a, b)


def _floats_compared(predicate: str, a: Expr, b: Expr) -> Expr:
    """An "ordered" predicate is false for a NaN, and an "unordered" one true."""
    if predicate in ("true", "false"):
        return _core.const("bool", predicate == "true")
    opposite = {"uno": "ord", "ueq": "one", "ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt"}
    if predicate in opposite:
        return ~_floats_compared(opposite[predicate], a, b)
    if predicate in ("ord", "one"):
        return a.eq(a) & b.eq(b) if predicate == "ord" else (a < b) | (b < a)
    return compared(predicate[1:], a, b)


def _truncated_quotient(a: Expr, b: Expr) -> Expr:
    size = cast(a.type, _unsigned(op("abs", a)) // _unsigned(op("abs", b)))
    return op("select", op("xor", a, b) < 0, -size, size)


def _converted(operation: Operation, value: Expr) -> Expr:
    name, target = operation.name, NUMBER_TYPES[operation.type]
    if target == "bool":
        return (value & 1).ne(0) if name == "trunc" else value.ne(0)
    if name == "fptoui":
        return cast(target, cast(f"u{target[1:]}", value))
    if name in ("zext", "uitofp") and value.type != "bool" and "nneg" not in operation.flags:
        return cast(target, _unsigned(value))
    return cast(target, _signed(value) if name in ("sext", "sitofp") else value)


def computed(operation: Operation, operands: list[Expr], module: Module) -> Expr:
    name = function_of(operation, module) if operation.name == "call" else operation.name
    a, b = operands[0], operands[-1]
    if name == "copy":
        return a
    if operation.name in CASTS:
        return _converted(operation, a)
    if name == "icmp":
        whole = {"s": _signed, "u": _unsigned}.get(operation.detail[0], lambda same: same)
        return compared(operation.detail[-2:], whole(a), whole(b))
    if name == "fcmp":
        return _floats_compared(operation.detail, a, b)
    if operation.type == "i1" and name not in ("and", "or", "xor", "select"):
        raise LeftAloneError("it does arithmetic on single bits")
    if name in _UNSIGNED:
        return cast(a.type, op(_UNSIGNED[name], _unsigned(a), _unsigned(b)))
    if name in ("sdiv", "srem"):
        return _truncated_quotient(a, b) if name == "sdiv" else a - _truncated_quotient(a, b) * b
    if name == "fmuladd":  # The passes fuse it again, unless it is part of a sum or a matrix product.
        return b + a * operands[1]
    if name in ("minnum", "maxnum"):  # They give a NaN only for two.
        return op("select", a.ne(a), b, op("pick" + name[:3], a, b))
    return op("abs", a) if name == "abs" else op(_AS_THEY_ARE.get(name, name), *operands)
