"""What docc's own tests share. It is not part of the package."""

from docc_testing.inspection import fires, optimized, passes_that_fire, traced, variant_count
from docc_testing.oracle import (
    EAGER,
    TARGETS,
    agree,
    agree_on_any_list,
    assert_same,
    compile_for,
    compiled_whole,
    natively,
    needs_python,
    rng,
    with_any_host_call,
)

__all__ = [
    "EAGER",
    "TARGETS",
    "agree",
    "agree_on_any_list",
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
    "with_any_host_call",
]
