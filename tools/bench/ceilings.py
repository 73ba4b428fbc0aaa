"""The machine's arithmetic peak and bandwidth, and the share of them that a time amounts to."""

from dataclasses import dataclass

from docc._tools.profile.ceilings import MEMORY, Rates
from tools.bench.workloads.cost import Cost


@dataclass(frozen=True)
class Share:
    fraction: float
    """The least time that the ceilings allow, over the measured time."""
    bound: str
    """The ceiling that sets that time: FMA, L2, L3 or memory."""


class Ceilings(Rates):
    """The rates of all of the run's threads together."""

    def share(self, cost: Cost, seconds: float) -> Share:
        """The roofline. The bandwidth is that of the first level that can hold the compulsory bytes.

        A share can pass 1 if part of the data is still in the level above, or if the data fits L1.
        """
        level = next((name for name, size in self.cache_bytes.items() if cost.bytes <= size), MEMORY)
        least = {
            "FMA": cost.flops / self.flops_per_second[cost.precision],
            level: cost.bytes / self.bytes_per_second[level],
        }
        bound = max(least, key=least.__getitem__)
        return Share(least[bound] / seconds, bound)

    def best_of(self, other: "Ceilings") -> "Ceilings":
        """Other work on the machine can only lower a measured ceiling."""
        return Ceilings(
            {name: max(rate, other.flops_per_second[name]) for name, rate in self.flops_per_second.items()},
            {name: max(rate, other.bytes_per_second[name]) for name, rate in self.bytes_per_second.items()},
            self.cache_bytes,
        )
