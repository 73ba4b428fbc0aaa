import re

import numpy as np

from docc.python._numpy import registry
from tools.bench.functions import cases, inputs, measure, report

CASES = cases.all_cases()


def test_numpy_takes_every_case_for_some_dtype():
    dtypes = sorted(inputs.DTYPES, key=lambda name: name != "float64")
    assert [c.code for c in CASES if not any(measure.applies(c, t, "contiguous") for t in dtypes)] == []


def test_every_lowering_is_timed():
    text = "\n".join(case.code for case in CASES)
    called = [eval(name, {"np": np}) for name in re.findall(r"\bnp(?:\.\w+)+", text)]
    called = {id(each) for each in called}
    timed = [lowering for function, lowering in registry.FUNCTIONS.items() if id(function) in called]
    public = {id(x) for space in (np, np.linalg, np.lib.stride_tricks) for x in vars(space).values()}
    assert [f for f in registry.FUNCTIONS if id(f) in public - called] == []
    assert registry.SUBSCRIPTS.keys() <= called
    for table in (registry.METHODS, registry.ATTRIBUTES, registry.UFUNC_METHODS):
        missed = [
            name for name, each in table.items() if each not in timed and not re.search(rf"\.{name}\b", text)
        ]
        assert missed == []


def test_rows_are_validated_timed_and_reported():
    chosen = [cases.Case(code) for code in ("out += x", "np.empty(n, dtype)", "np.random.random(n) + x")]
    rows = measure.measure(measure.Batch(chosen, "float32", "strided", ["none"], [100]))
    assert [row.problem is None for row in rows] == [True, True, False]
    assert all(0 < row.docc_seconds < 1 for row in rows[:2])
    text = report.to_markdown(rows, 5)
    assert "`out += x`" in text and "differs in 100 of 100" in text
