"""Brings the IR of a capture of an earlier version up to date."""

import re

from docc import _core

_LOOP = re.compile(
    r"^( *for (\w+) in .*?)( matmul)?((?: in_order| fixed| parallel| vector\(| grid).*?)?( @\S+)? \{$", re.M
)


def from_version_1(text: str, *, on_gpu: bool) -> str:
    """Version 1 marks a product's outermost loop with `matmul`, and has other words for a GPU's schedules.

    Those schedules are dropped, as a replay runs a kernel's loops on the CPU in any case.
    """
    products = {found[2] for found in _LOOP.finditer(text) if found[3]}
    loops = _LOOP.sub(r"\1\5 {" if on_gpu else r"\1\4\5 {", text)
    return str(_core.with_products(_core.parse(loops), products))
