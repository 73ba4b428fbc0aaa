"""The types of what SciPy's wrappers of BLAS and LAPACK return, from the signatures that f2py has written.

These get no trial call. Given made-up pivots or sizes, LAPACK prints errors or writes out of bounds.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from docc._errors import NeedsPythonError
from docc._staging.trace.array import Array
from docc._staging.trace.scalar import PY_COMPLEX, PY_FLOAT, PY_INT
from docc.python._host import results

_NUMBERS = {"int": PY_INT, "long": PY_INT, "float": PY_FLOAT, "complex": PY_COMPLEX}
_ARRAY = re.compile(r"rank-(?P<rank>\d) array\('(?P<dtype>\w)'\).*?(?: and (?P<storage>\w+) storage)?")


def _type_of(name: str, description: str, given: dict[str, Any]) -> results.Type | None:
    if description in _NUMBERS:
        return results.Number(_NUMBERS[description])
    if description == "bytes":
        return results.Opaque(b"N")
    if (array := _ARRAY.fullmatch(description)) is None:
        return None
    # A result that is an argument, or a copy of one, has that argument's rank.
    source = given.get(array["storage"] or name)
    if source is not None and not isinstance(source, Array):
        return None
    order = tuple(reversed(range(int(array["rank"]) if source is None else source.ndim)))
    return results.Elements(np.dtype(array["dtype"]), order, False, True, False, None)


def result_type(routine: Any, arguments: Sequence[Any], names: Sequence[str]) -> results.Type:
    """The last arguments have `names`."""
    usage, returns = routine.__doc__.partition("\n")[0], routine.__doc__.partition("Returns\n-------\n")[2]
    parameters, split = re.findall(r"\w+", usage.partition("(")[2]), len(arguments) - len(names)
    given = dict(zip(parameters, arguments[:split], strict=False))
    given |= zip(names, arguments[split:], strict=True)
    lines = re.findall(r"(?m)^(\w+) : (.*)$", returns.partition("\n\n")[0])
    parts = [found for line in lines if (found := _type_of(line[0], line[1], given)) is not None]
    if not parts or len(parts) < len(lines):
        raise NeedsPythonError(
            f"The type of what {routine.__name__.split()[-1]} returns cannot be known before it runs.",
            "Give it NumPy arrays, or call it outside the compiled function.",
        )
    return parts[0] if len(parts) == 1 else results.Parts(tuple, parts)
