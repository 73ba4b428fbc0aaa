"""Chooses the order in which to multiply several operands."""

import functools
import itertools
import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence

from docc import _core
from docc._core import Expr
from docc._staging.trace import state

Labels = Sequence[Hashable]
Pair = tuple[int, int]

# With more operands than this, there are too many orders to compare at each call.
_MAX_SEARCHED = 4


def left_over(operands: Sequence[Labels], pair: Pair, output: Labels) -> Labels:
    """The labels of the product of two of the operands."""
    if len(operands) == 2:
        return output
    needed = {*output, *(label for k, labels in enumerate(operands) if k not in pair for label in labels)}
    return list(dict.fromkeys(label for k in pair for label in operands[k] if label in needed))


def first_pair(operands: Sequence[Labels], output: Labels, extents: Mapping[Hashable, Expr]) -> Pair:
    """The two operands with which the cheapest order starts. The variant is kept to sizes that agree."""
    pairs = list(itertools.combinations(range(len(operands)), 2))
    if 2 < len(operands) <= _MAX_SEARCHED:
        orders = [(cost, pair) for pair in pairs for cost in _costs(operands, pair, output, extents)]
        examples = [state.builder().example(cost) for cost, _ in orders]
        if None not in examples:
            best = examples.index(min(examples))
            least, pair = orders[best]
            rivals = [(k, cost) for k, (cost, other) in enumerate(orders) if other != pair]
            if all(state.speculate(least < cost if k < best else least <= cost) for k, cost in rivals):
                return pair
    return min(pairs, key=lambda pair: len(left_over(operands, pair, output)))


def _costs(
    operands: Sequence[Labels], pair: Pair, output: Labels, extents: Mapping[Hashable, Expr]
) -> Iterator[Expr]:
    """The multiplications in each order that starts with this pair."""
    labels = dict.fromkeys([*operands[pair[0]], *operands[pair[1]]])
    own = functools.reduce(
        operator.mul, (_core.cast("f64", extents[x]) for x in labels), _core.const("f64", 1)
    )
    rest = [*(each for k, each in enumerate(operands) if k not in pair), left_over(operands, pair, output)]
    if len(rest) == 1:
        yield own
    for following in itertools.combinations(range(len(rest)), 2):
        yield from (own + later for later in _costs(rest, following, output, extents))
