"""Which ceiling bounds a workload, and that the ceilings can be measured."""

import pytest

from tools.bench.ceilings import Ceilings, Share
from tools.bench.workloads.cost import Cost

CEILINGS = Ceilings(
    {"float64": 50, "float32": 100}, {"L2": 40, "L3": 20, "memory": 10}, {"L2": 10, "L3": 100}
)


@pytest.mark.parametrize(
    ("cost", "share"),
    [
        (Cost(50, 10), Share(0.1, "FMA")),
        (Cost(50, 10, "float32"), Share(0.05, "FMA")),
        (Cost(0, 10), Share(0.025, "L2")),
        (Cost(50, 100), Share(0.5, "L3")),
        (Cost(50, 200), Share(2.0, "memory")),
    ],
)
def test_share(cost, share):
    assert CEILINGS.share(cost, 10.0) == share


def test_the_higher_of_two_measurements_counts():
    other = Ceilings({"float64": 60, "float32": 90}, {"L2": 30, "L3": 25, "memory": 10}, CEILINGS.cache_bytes)
    best = CEILINGS.best_of(other)
    assert best.flops_per_second == {"float64": 60, "float32": 100}
    assert best.bytes_per_second == {"L2": 40, "L3": 25, "memory": 10}
