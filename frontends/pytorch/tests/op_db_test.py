"""PyTorch's own samples. DOCC_TEST_OP_DB=N runs N samples of every entry, in place of a quick part."""

import os
import pathlib
import random

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

from frontends.pytorch.tests.helpers import run

_SAMPLES = int(os.environ.get("DOCC_TEST_OP_DB", "0"))
_ENTRIES = {entry.full_name: entry for entry in op_db}
_LOWERED = pathlib.Path(__file__).with_name("op_db_entries.txt").read_text().split()


def _samples(entry, count):
    """In float32, or for an operation on integers, in int64."""
    dtype = next(each for each in (torch.float32, torch.int64) if each in entry.supported_dtypes("cpu"))
    samples = [each for each in entry.sample_inputs("cpu", dtype) if _has_elements(each)]
    return random.Random(0).sample(samples, min(count, len(samples)))


def _has_elements(sample):
    return all(x.numel() for x in pytree.tree_leaves(sample.input) if isinstance(x, torch.Tensor))


def compare(name, count):
    """The samples are one graph. Returns its report."""
    entry = _ENTRIES[name]
    calls = [((each.input, *each.args), each.kwargs) for each in _samples(entry, count)]
    leaves, structure = pytree.tree_flatten(calls)
    places = [k for k, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]

    def function(*tensors):
        given = dict(zip(places, tensors, strict=True))
        made = pytree.tree_unflatten([given.get(k, leaf) for k, leaf in enumerate(leaves)], structure)
        results = pytree.tree_leaves([entry.op(*args, **kwargs) for args, kwargs in made])
        # A view alone would need no code at all.
        return [x.clone() if x._is_view() else x for x in results]

    tensors = [leaves[k] for k in places]
    got, report = run(function, *tensors, traced=True)
    torch.testing.assert_close(got, function(*tensors), rtol=1e-4, atol=1e-4, equal_nan=True)
    return report


@pytest.mark.parametrize(
    "name", _LOWERED if _SAMPLES else random.Random(1).sample(_LOWERED, min(30, len(_LOWERED)))
)
def test_samples(name):
    report = compare(name, _SAMPLES or 2)
    assert report.native
    assert not report.aten
