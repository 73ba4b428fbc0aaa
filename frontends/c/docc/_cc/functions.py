"""The functions that a lifted loop may call."""

from docc._cc.errors import LeftAloneError
from docc._cc.llvm_text import Module, Operation

_LIBRARY = frozenset(
    [
        "sqrt",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "copysign",
        "fmod",
        "atan2",
        "hypot",
        "pow",
        "exp",
        "exp2",
        "expm1",
        "log",
        "log2",
        "log10",
        "log1p",
        "cbrt",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "erf",
        "erfc",
        "fma",
        "fabs",
        "fmin",
        "fmax",
    ]
)
_INTRINSICS = _LIBRARY | {"fmuladd", "minnum", "maxnum", "smin", "smax", "umin", "umax", "abs"}
_RENAMED = {"fabs": "abs", "smin": "min", "smax": "max", "fmin": "minnum", "fmax": "maxnum"}


def function_of(call: Operation, module: Module) -> str:
    """The name of the mathematical function that it calls."""
    if call.detail.startswith("llvm."):
        if (name := call.detail.split(".")[1]) in _INTRINSICS:
            return _RENAMED.get(name, name)
    else:
        name = call.detail.removesuffix("f") if call.type == "float" else call.detail
        is_real = all(each.type == call.type for each in call.operands) and call.type in ("float", "double")
        if name in _LIBRARY and is_real and call.detail not in module.defined_names:
            if "@__errno_location(" in module.text:
                raise LeftAloneError(f"it calls {call.detail}, and this file uses errno")
            return _RENAMED.get(name, name)
    raise LeftAloneError(f"it calls {name if call.detail.startswith('llvm.') else call.detail}")
