"""The C struct that takes what an exported function returns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from docc._staging.trace.packing import Recipe
from docc._staging.trace.traced import Traced
from docc._tools.export import c_text
from docc._tools.export.parameters import Parameters

_PYTHON_TYPES = {"b": bool, "i": np.int64, "f": np.float64, "c": np.complex128}


class NotPlainError(Exception):
    """A result is not made of numbers and arrays of fixed types."""


class Leaf(NamedTuple):
    dtype: np.dtype[Any]
    rank: int | None
    """None for a number."""
    name: str
    """Its key or field in the result, or nothing."""
    values: list[str]
    """C, with the results' words as `r`. A number's parts; or an array's address, extents and strides."""
    owner: int | None = None


def _number(dtype: np.dtype[Any], words: list[str]) -> Leaf:
    return Leaf(
        dtype,
        None,
        "",
        [f"{x}.{'f' if dtype.kind in 'fc' else 'i'}" for x in words[: 1 + (dtype.kind == "c")]],
    )


def _keys(build: Any, count: int) -> list[str]:
    """The names of the parts of a dict, a named tuple or an object."""
    made = build and build(*range(count))
    names = (
        made if isinstance(made, dict) else getattr(made, "_fields", None) or getattr(made, "__dict__", ())
    )
    return list(map(str, names)) if len(names) == count else [""] * count


def leaves(recipe: Recipe, traced: Traced, parameters: Parameters) -> Iterator[Leaf]:
    match recipe:
        case ("number", word, kind, dtype):
            yield _number(
                np.dtype(_PYTHON_TYPES[kind] if dtype is None else dtype), [f"r[{word}]", f"r[{word + 1}]"]
            )
        case ("array", word, dtype, rank, *_):
            yield Leaf(
                dtype,
                rank,
                "",
                [f"r[{word + 1}].p", *(f"r[{word + 2 + k}].i" for k in range(2 * rank))],
                word,
            )
        case ("input", position) if position in traced.declared:
            data, shape, strides = parameters.view(array := traced.declared[position])
            yield Leaf(array.example.dtype, len(shape), "", [f"(void*)({data})", *shape, *strides])
        case ("object", None):
            pass
        case ("object", tuple(items)):
            for item in items:
                yield from leaves(("object", item), traced, parameters)
        case ("object", bool() | int() | float() | complex() | np.number() | np.bool_() as value) if (
            np.asarray(value).dtype.kind != "O"
        ):
            yield _number(np.asarray(value).dtype, [f"(docc_word){x}" for x in c_text.words(value)])
        case ("call", function, parts) if not any(function is x for x in traced.trace.computed):
            for part, key in zip(parts, _keys(function, len(parts)), strict=True):
                found = list(leaves(part, traced, parameters))
                for k, leaf in enumerate(found):
                    own = leaf.name or (str(k) if key and found[1:] else "")
                    yield leaf._replace(name="_".join(filter(None, [key, own])))
        case _:
            raise NotPlainError


def _fields(found: list[Leaf]) -> list[str]:
    names = c_text.Names()
    return [names(leaf.name or (f"value{k}" if found[1:] else "value")) for k, leaf in enumerate(found)]


def declarations(name: str, found: list[Leaf]) -> str:
    if not found:
        return ""
    lines = ["typedef struct {"]
    for leaf, field in zip(found, _fields(found), strict=True):
        if leaf.rank is None:
            lines.append(f"  {c_text.value_type(leaf.dtype)} {field}{'[2]' * (leaf.dtype.kind == 'c')};")
        else:
            sizes = f" int64_t shape[{leaf.rank}], strides[{leaf.rank}];" * (leaf.rank > 0)
            members = f"{c_text.element_type(leaf.dtype)}* data;{sizes} void* owner;"
            lines.append(f"  struct {{ {members} }} {field}; /* {leaf.dtype} */")
    lines.append(f"}} {name}_result;\n")
    if any(leaf.rank is not None for leaf in found):
        lines.insert(
            0, c_text.comment("Strides count what `data` points at. An array may be a view of an argument.")
        )
        lines.append(
            f"/* For the result of a call that has succeeded. */\nvoid {name}_free({name}_result* result);\n"
        )
    return "\n".join(lines)


def assignments(found: list[Leaf]) -> Iterator[str]:
    for leaf, field in zip(found, _fields(found), strict=True):
        if leaf.rank is None:
            targets = ["[0]", "[1]"] if leaf.dtype.kind == "c" else [""]
        else:
            targets = [".data", *(f".{x}[{d}]" for x in ("shape", "strides") for d in range(leaf.rank))]
            yield f"result->{field}.owner = {'0' if leaf.owner is None else f'r[{leaf.owner}].p'};"
        yield from (
            f"result->{field}{target} = {value};" for target, value in zip(targets, leaf.values, strict=True)
        )


def free(name: str, found: list[Leaf]) -> str:
    arrays = [
        f"result->{field}" for leaf, field in zip(found, _fields(found), strict=True) if leaf.rank is not None
    ]
    body = "".join(f"  docc_standalone_free({x}.owner);\n  {x}.owner = {x}.data = 0;\n" for x in arrays)
    return (
        f"DOCC_PUBLIC void {name}_free({name}_result* result) {{\n  if (!result) return;\n{body}}}\n"
        if arrays
        else ""
    )
