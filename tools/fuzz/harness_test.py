import contextlib
import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from tools.fuzz import comparison, sanitizer
from tools.fuzz.campaign import Campaign
from tools.fuzz.case import Case, Numbers, arguments
from tools.fuzz.exactness import Behavior, behavior
from tools.fuzz.isolation import Worker
from tools.fuzz.shrinking import shrink
from tools.fuzz.strategies import KINDS, write_case

CALL = "n, m, k = 9, 2, 2\nr = None\na = np.arange(n + 2.0)[1:-1]\nreturn [a]"


def case_of(*lines):
    source = "def f(a):\n" + "".join(f"    {line}\n" for line in lines)
    return Case(source, (CALL,), ("none",), {}, "baseline")


def test_a_seed_gives_the_same_case():
    assert write_case(random.Random(3)) == write_case(random.Random(3))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["return a.sum() / 2"], Behavior.RETURNS),
        (["return a[9]"], Behavior.RAISES),
        (["a /= 3"], Behavior.UNFIT),
        (["return len(a) << 62"], Behavior.OUTGROWS),
        (["while True: pass"], Behavior.UNFIT),
    ],
)
def test_only_calls_with_one_right_answer_are_fit(lines, expected):
    assert behavior(case_of(*lines).source, CALL) is expected


@pytest.mark.parametrize(
    ("values", "line", "expected"),
    [
        ("[2.0**500, 1, 3]", "return (a * a - a * a).sum()", Behavior.RETURNS),
        ("[2.0**500, 1, -2.0**500]", "return a.sum()", Behavior.UNFIT),
        ("[2.0**500, 1, -2.0**500]", "return np.add.reduce(a)", Behavior.UNFIT),
        ("[2.0**500, 1, -2.0**500]", "return a[0] + a[1] + a[2]", Behavior.UNFIT),
        ("[2.0**500, 1]", "a[1] += a[0]", Behavior.UNFIT),
        ("[2.0**600, 1]", "return a * a - a * a", Behavior.UNFIT),
        ("[2.0**600, 2.0**-600] * 9", "return a.prod()", Behavior.RETURNS),
        ("[0] + [2.0**600] * 9", "return a.prod()", Behavior.RETURNS),
        ("[2.0**-600] * 2 + [2.0**600] * 2", "return a.prod()", Behavior.UNFIT),
        ("[3.0] * 40", "return a.prod()", Behavior.UNFIT),
    ],
)
def test_wide_numbers_are_fit_only_if_no_allowed_regrouping_changes_the_answer(values, line, expected):
    assert behavior(case_of(line).source, f"return [np.array({values})]", Numbers.WIDE) is expected


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_programs_that_run(kind):
    case = write_case(random.Random(1), [kind], large=False)
    assert Behavior.RETURNS in {behavior(case.source, call, case.numbers) for call in case.calls}


def test_some_programs_get_the_default_options_and_large_arrays():
    cases = (write_case(random.Random(seed), ["time-loops"]) for seed in range(20))
    assert any(not case.options and np.size(arguments(case.calls[-1])[0]) > 40_000 for case in cases)


def test_a_pass_that_fails_is_not_skipped_in_a_worker(monkeypatch):
    monkeypatch.setenv("DOCC_STRICT", "0")
    with contextlib.closing(Worker()) as worker:
        assert worker.run(os.getenv, "DOCC_STRICT") == "1"


@pytest.mark.parametrize(
    ("plain", "compiled", "kind"),
    [
        ("return a[0]", "return a[1]", "wrong value"),
        ("return a[0]", "return float(a[0])", "wrong value"),
        ("a[0] = 5", "a[0] = a.base[-1] = 5", "wrong value"),
        ("return a[1:]", "return a[1:].copy()", "wrong sharing"),
        ("return a[9]", "return 0", "does not raise IndexError"),
        ("return a[9]", "return 1 // 0", "raises ZeroDivisionError for IndexError"),
    ],
)
def test_a_miscompilation_is_seen(monkeypatch, plain, compiled, kind):
    monkeypatch.setattr(
        comparison.devices, "compile_for", lambda *_, **__: comparison.load(case_of(compiled).source)
    )
    assert comparison.compare(case_of(plain)).kind == kind


def test_shrinking_keeps_only_what_fails():
    case = case_of("s = 0", "for i in range(3):", "    s += a[i]", "    a[0] = abs(a[1] % 7) + 1", "return s")
    small = shrink(case, lambda each: "% 7" in each.source, seconds=30)
    assert small.source == "def f(a):\n    a[0] = 1 % 7"


class Fatal(Case):
    """Kills the process that receives it."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


def test_a_crash_costs_one_case_and_leaves_its_program(tmp_path):
    with contextlib.closing(Worker()) as worker:
        campaign = Campaign(worker, tmp_path, shrink_seconds=0)
        campaign.check(Fatal(*case_of("return a[3]")))
        campaign.check(case_of("return a[4]"))
    assert (campaign.programs, campaign.findings) == (2, {"crash": 1})
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, *campaign.failures], text=True, env=environment)
    assert output.count("np.float64(4.0)") == 2


def test_a_hang_is_a_finding():
    with contextlib.closing(Worker(timeout=0.1)) as worker:
        assert worker.run(time.sleep, 60).kind == "hang"


def test_the_sanitizer_sees_generated_code_overrun_an_argument():
    try:
        environment = sanitizer.environment()
    except RuntimeError as error:
        pytest.skip(str(error))
    too_long = "return [np.lib.stride_tricks.as_strided(np.ones(500), (501,), (8,))]"
    with contextlib.closing(Worker(environment)) as worker:
        finding = worker.run(comparison.compare, case_of("return a[500]")._replace(calls=(too_long,)))
    assert finding.kind == "crash"
    assert "heap-buffer-overflow" in finding.details
