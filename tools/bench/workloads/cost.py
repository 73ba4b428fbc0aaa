"""The least work that a call must do, for comparing its time with the machine's ceilings."""

from dataclasses import dataclass
from typing import Literal

Precision = Literal["float64", "float32"]


@dataclass(frozen=True)
class Cost:
    flops: int
    """The useful floating-point operations of the algorithm as written, to leading order.

    An addition, a multiplication, a comparison, a division, a root and an elementary function each count as
    one, so a fused multiply-add is two. Integer work counts as nothing. Only balanced multiply-adds can
    reach the FMA ceiling.
    """
    bytes: int
    """The compulsory traffic: each input element that is needed read once, each output element written once.

    An array that is updated in place counts twice. Temporaries count as nothing, and so do further sweeps
    over the same array: fusion and tiling in time can keep those in the cache.
    """
    precision: Precision = "float64"
