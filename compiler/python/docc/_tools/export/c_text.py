"""Names, types and literals of C."""

import ctypes
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

_RESERVED = frozenset(
    re.findall(
        r"\w+",
        """
        alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl complex
        concept const const_cast consteval constexpr constinit continue decltype default delete do double
        else enum errno explicit export extern false float for friend goto I if imaginary inline int linux
        long main mutable namespace new noexcept not not_eq NULL nullptr operator or or_eq private
        protected public register requires restrict return short signed sizeof static std stderr stdin
        stdout struct switch template this throw true try typedef typeid typename typeof union unix
        unsigned using virtual void volatile while xor xor_eq
        """,
    )
)


def library_name(name: object) -> str:
    """Raises ValueError for a name that C, C++ or their libraries have a use for."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        problem = "is not a C identifier"
    elif name in _RESERVED or name.lower().startswith("docc_") or hasattr(ctypes.CDLL("libm.so.6"), name):
        problem = "is taken in C"
    elif name in ("c", "m", "dl", "rt", "gcc", "gomp", "pthread"):
        problem = f"would give lib{name}.so, which the system has"
    else:
        return name
    raise ValueError(f"The name {name!r} {problem}. Choose another, as in export(..., c_name='my_function').")


class Names:
    """Gives each name an identifier of its own."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def __call__(self, wish: str) -> str:
        name = re.sub(r"[\W_]+", "_", wish, flags=re.ASCII).strip("_") or "x"
        name = "x" * name[0].isdigit() + name
        # Macros and the types of <stdint.h> look like these.
        name += "_" * bool(re.fullmatch(r"[A-Z0-9]+_[A-Z0-9_]+|.*_t", name))
        while name in self._taken or name in _RESERVED:
            name += "_"
        self._taken.add(name)
        return name


def component_bytes(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize // (2 if dtype.kind == "c" else 1)


def element_type(dtype: np.dtype[Any]) -> str:
    """A complex number is two elements, and a float16 its bits."""
    size = component_bytes(dtype)
    if dtype.kind in "fc":
        return {2: "uint16_t", 4: "float", 8: "double"}[size]
    return "bool" if dtype.kind == "b" else f"{'u' * (dtype.kind == 'u')}int{8 * size}_t"


def value_type(dtype: np.dtype[Any]) -> str:
    return "float" if dtype == np.float16 else element_type(dtype)


def escaped(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return "".join(chr(x) if 32 <= x < 127 and x not in b'"\\?' else f"\\{x:03o}" for x in data)


def string(text: str) -> str:
    return f'"{escaped(text)}"'


def refusal(condition: str, problem: str) -> str:
    return f"if ({condition}) return docc_fail(DOCC_BAD_ARGUMENT, {string(problem)});"


def word(value: float) -> str:
    """The initializer of a docc_word."""
    bits = np.array(value, np.float64 if isinstance(value, float) else np.int64 if value < 0 else np.uint64)
    return f"{{.i = (long){int(bits.view(np.uint64))}UL}}"


def words(number: Any) -> list[str]:
    """One `word`, or two for a complex number."""
    plain = np.asarray(number).item()
    return [word(plain.real), word(plain.imag)] if isinstance(plain, complex) else [word(plain)]


def comment(*paragraphs: str) -> str:
    lines = []
    for text in paragraphs:
        text = (
            "".join(x if x.isascii() and x.isprintable() else "_" for x in text)
            .replace("*/", "* /")
            .replace("/*", "/ *")
        )
        lines += textwrap.wrap(text, 96, subsequent_indent="    " * text.startswith(" ")) or [""]
    return "/* " + "\n".join(f" * {x}".rstrip() for x in lines)[3:] + "\n */"
