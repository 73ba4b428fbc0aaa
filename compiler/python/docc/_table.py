"""The numbers of a long literal, which compiled code gets at each call rather than having them built in."""

from typing import Any, NamedTuple

import numpy as np


class Table(NamedTuple):
    """The key of a `Step.CALL` that gives the numbers as an array, whatever object it starts from."""

    data: bytes
    dtype: str

    def __call__(self, _: object) -> np.ndarray[Any, Any]:
        return np.frombuffer(self.data, self.dtype)
