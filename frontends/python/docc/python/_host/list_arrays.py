"""Turns lists that exist only at run time into arrays, where NumPy would."""

from typing import Any

import numpy as np

from docc._staging.trace.packing import Held
from docc.python._host import call as host
from docc.python._host import stand_ins


def as_array(value: Any, dtype: Any = None) -> Any:
    """`np.asarray`, if the value is or holds a list that exists only at run time; or else the value."""
    if hasattr(value, "as_array"):
        return value.as_array(dtype)
    if any(isinstance(x, Held) and type(x.example) is list for x in stand_ins.leaves(value)):
        return host.call(np.asarray, [value, dtype], {})
    return value


def _subscripts(items: list[Any]) -> Any:
    return np.asarray(items) if items else np.empty(0, np.intp)


def as_subscript(key: Any) -> Any:
    """An array's subscript, with an array for each run-time list."""
    if type(key) is tuple:
        return tuple(map(as_subscript, key))
    if getattr(key, "kind", None) is list:
        return key.as_subscript()
    if getattr(key, "kind", None) is tuple:
        key.refuse("Indexing an array")
    return host.call(_subscripts, [key], {}) if isinstance(key, Held) and type(key.example) is list else key
