"""Chooses the order in which to multiply several operands, for the sizes of the call at hand."""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence

Labels = Sequence[Hashable]
Pair = tuple[int, int]

# With more operands than this, only the next step is looked at.
_MAX_SEARCHED = 5


def left_over(operands: Sequence[Labels], pair: Pair, output: Labels) -> Labels:
    """The labels of the product of two of the operands."""
    if len(operands) == 2:
        return output
    needed = {*output, *(label for k, labels in enumerate(operands) if k not in pair for label in labels)}
    return list(dict.fromkeys(label for k in pair for label in operands[k] if label in needed))


def first_pair(operands: Sequence[Labels], output: Labels, sizes: Mapping[Hashable, int]) -> Pair:
    """The two operands with which the cheapest order starts."""
    return _cheapest(operands, output, sizes)[1]


def _cheapest(operands: Sequence[Labels], output: Labels, sizes: Mapping[Hashable, int]) -> tuple[int, Pair]:
    def size(labels: Labels) -> int:
        return math.prod(sizes[label] for label in set(labels))

    def cost(pair: Pair) -> int:
        product = left_over(operands, pair, output)
        if len(operands) > _MAX_SEARCHED:
            return size(product) - sum(size(operands[k]) for k in pair)
        rest = [*(labels for k, labels in enumerate(operands) if k not in pair), product]
        later = _cheapest(rest, output, sizes)[0] if len(rest) > 1 else 0
        return size([*operands[pair[0]], *operands[pair[1]]]) + size(product) + later

    return min((cost(pair), pair) for pair in itertools.combinations(range(len(operands)), 2))
