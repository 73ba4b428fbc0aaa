"""Runs under PyPy. For each pickled name and arguments on its input, it times the program and answers.

NumPy's elements are slow there, so arrays come as lists.
"""

import gc
import pickle
import sys
import time
import types
from typing import Any


class Matrix(list[list[float]]):
    def __getitem__(self, at: Any) -> Any:
        return super().__getitem__(at[0])[at[1]]


def main() -> None:
    stand_in: Any = types.ModuleType("numpy")
    stand_in.ndarray, stand_in.array = dict, list
    stand_in.random = types.SimpleNamespace(Generator=object)
    sys.modules["numpy"] = stand_in
    from tools.bench.language import programs

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        name, given = pickle.load(sys.stdin.buffer)
        arguments = [Matrix(x) if isinstance(x, list) and isinstance(x[0], list) else x for x in given]
        gc.collect()
        start = time.perf_counter()
        result = getattr(programs, name)(*arguments)
        pickle.dump((time.perf_counter() - start, result, given), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
