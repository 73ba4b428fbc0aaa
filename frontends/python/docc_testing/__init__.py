"""What docc's own tests share. It is not part of the package."""

from docc_testing.inspection import fires, optimized, passes_that_fire, traced, variant_count
from docc_testing.oracle import (
    EAGER,
    TARGETS,
    agree,
    assert_same,
    compile_for,
    compiled_whole,
    natively,
    needs_python,
    rng,
)

__all__ = [
    "EAGER",
    "TARGETS",
    "agree",
    "assert_same",
    "compile_for",
    "compiled_whole",
    "fires",
    "natively",
    "needs_python",
    "optimized",
    "passes_that_fire",
    "rng",
    "traced",
    "variant_count",
]
