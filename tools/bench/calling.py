"""One call of a contender's function, in the steps that are measured and those that are not."""

from dataclasses import dataclass
from typing import Any

from tools.bench.oracle import Oracle, fresh_copies
from tools.bench.workloads.workload import Arguments, Function


class WrongResultError(Exception):
    """A call's result or arguments differ from the oracle's."""


@dataclass(frozen=True)
class Runnable:
    """A function of NumPy arrays. A tool with arrays of its own overrides the conversions."""

    function: Function

    def stage(self, inputs: Arguments) -> Arguments:
        """The arguments for one call, which it may overwrite."""
        return fresh_copies(inputs)

    def collect(self, result: Any, arguments: Arguments, inputs: Arguments) -> tuple[Any, Arguments]:
        """The result and the arguments of a finished call, as the plain function leaves them."""
        return result, arguments

    def validate(self, result: Any, arguments: Arguments, oracle: Oracle) -> None:
        if problem := oracle.mismatch(*self.collect(result, arguments, oracle.inputs)):
            raise WrongResultError(problem)
