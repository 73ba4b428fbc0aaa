"""A call finds its variant without trying the others."""

import gc
import types

import numpy as np
import pytest

from docc import _core
from docc.python import CompileError, native
from docc_testing import assert_same, variant_count

WORDS = [f"w{k}" for k in range(30)]


@pytest.mark.parametrize(
    ("function", "wrap"),
    [
        (lambda x, word: (x, word), lambda word: word),
        (lambda x, pair: (x, pair[1], pair[0]), lambda word: (word[:2], word)),
        (lambda x, held: (x, held.word), lambda word: types.SimpleNamespace(word=word)),
        (lambda x, named: (x, named["word"]), lambda word: {"word": word}),
    ],
)
def test_variants_for_other_strings_and_types_are_in_one_tree(function, wrap):
    compiled = native(function)
    for _ in range(2):
        for word in WORDS:
            for x in (1, 2.5):
                given = wrap("".join(word))
                assert_same(compiled(x, given), function(x, given))
    assert variant_count(compiled) == 2 * len(WORDS)
    assert _core.root_count(compiled) == 1


def test_variants_that_read_other_kinds_of_values_are_kept_apart():
    def scaled(held):
        return held.x * 2, held.word, held.y if held.word == "a" else held.x

    compiled = native(scaled)
    for _ in range(2):
        for x, word, y in [(1, "a", 2), (1.5, "b", 2), (1, "b", 2), (1, "a", np.ones(2)), (1.5, "a", 2)]:
            held = types.SimpleNamespace(x=x, word=word, y=y)
            assert_same(compiled(held), scaled(held))
    assert variant_count(compiled) == 5


@pytest.mark.parametrize("thresholds", [(650, 9, 8), (0, 9, 8), (10**6, 9, 8)])
def test_compiling_leaves_the_garbage_collector_as_it_was(thresholds):
    before = gc.get_threshold()
    gc.set_threshold(*thresholds)
    try:
        assert native(lambda x: x + 1)(1) == 2
        with pytest.raises(CompileError):
            native(lambda x: len((x,) * 10**11))(1)
        assert gc.get_threshold() == thresholds
    finally:
        gc.set_threshold(*before)
