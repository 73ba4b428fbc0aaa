import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from docc import _core
from docc._tools.profile import ceilings, probes
from docc._tools.profile.profile import load
from docc.python import native, profile
from docc_testing.fixtures import emulated  # noqa: F401


@pytest.fixture(autouse=True)
def fresh():
    profile(reset=True)
    yield
    profile(reset=True)


def loops(function, *arguments, **options):
    result = native(function, **{"target": "openmp", "instrumentation_mode": "ols"} | options)(*arguments)
    regions = [x for x in profile(reset=True).regions if x.kind != "call"]
    return result, sorted(regions, key=lambda x: x.first_line)


def two_nests(a, x, y):
    for i in range(len(x)):
        y[i] = y[i] - 2 * x[i]
    total = 0.0
    for i in range(len(a)):
        for j in range(i):
            total = np.tanh(total) * a[i, j]
    return total


@pytest.mark.parametrize("target", ["none", "sequential", "openmp"])
def test_regions_have_their_lines_operations_and_bytes(target):
    n, first = 100_003, two_nests.__code__.co_firstlineno
    y = np.ones(n)
    _, (axpy, triangle) = loops(two_nests, np.ones((50, 50)), np.ones(n), y, target=target)
    assert (y == -1).all()
    assert (axpy.file, axpy.first_line, axpy.last_line) == (__file__, first + 1, first + 2)
    assert (axpy.runs, axpy.operations, axpy.bytes) == (1, 2 * n, 3 * 8 * n) and axpy.seconds > 0
    assert (triangle.first_line, triangle.last_line, triangle.operations) == (first + 4, first + 6, 50 * 49)


def test_products_and_loops_that_depend_on_data_are_counted():
    _, [product] = loops(lambda a, b: a @ b, np.ones((70, 80), "f"), np.ones((80, 90), "f"))
    assert (product.operations, product.precision) == (2 * 70 * 80 * 90, "f32")

    def halve(x):
        while x > 1:
            x /= 2
        return x

    assert loops(halve, 1024.0)[1][0].operations == 10


def test_a_return_from_a_loop_ends_its_region():
    def find(x):
        for k in range(len(x)):
            if x[k] * 2 > 1:
                return k
        return -1

    result, [region] = loops(find, np.arange(100.0) // 40)
    assert (result, region.runs, region.operations, region.bytes) == (40, 1, 41, 0)


def test_ols_tuned_leaves_out_what_was_not_optimized():
    arguments = np.ones((50, 50)), np.ones(999), np.ones(999)
    _, [region] = loops(two_nests, *arguments, instrumentation_mode="ols_tuned")
    assert region.operations == 2 * 999


def test_host_calls_are_regions_and_calls_hold_them_all():
    timed = native(lambda x: np.sort(x * 2) + 1, target="openmp", instrumentation_mode="ols")
    threads = [threading.Thread(target=timed, args=(np.ones(9999),)) for _ in range(4)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    regions = profile().regions
    assert sorted((x.kind, x.runs) for x in regions) == [("call", 4), ("host", 4), ("loop", 4), ("loop", 4)]
    assert regions[0].seconds >= sum(x.seconds for x in regions[1:])


def test_a_failing_call_still_raises_and_is_timed():
    def mark(x, at):
        for k in at:
            x[k] = 0

    with pytest.raises(IndexError):
        native(mark, instrumentation_mode="ols")(np.ones(3), np.array([1, 7]))
    assert [(x.kind, x.runs) for x in profile().regions] == [("call", 1), ("loop", 1)]


def test_gpu_kernels_are_timed():
    result, [region] = loops(lambda x: x * x + 1, np.ones(999), target="cuda")
    assert (result == 2).all() and (region.operations, region.bytes) == (2 * 999, 16 * 999)


def test_counters_are_those_that_the_system_gives():
    _, [region] = loops(lambda x: x + 1, np.ones(20_000_000, "f"))
    assert set(region.counters) == {name for name, is_given in _core.counters().items() if is_given}
    assert region.counters.get("page_faults", 1) > 0 and region.counters.get("instructions", 1) > 0


def test_there_are_no_probes_when_it_is_off():
    code = native(two_nests, target="openmp").explain(np.ones((5, 5)), np.ones(9), np.ones(9)).code
    assert "->begin_region" not in code and "->operations" not in code and "->capture" not in code


def test_the_trace_is_written_at_exit_and_read_back(tmp_path):
    (tmp_path / "s.py").write_text(
        "import numpy as np\nfrom docc.python import native\n"
        "@native(instrumentation_mode='ols')\ndef double(x):\n    return 2 * x\n"
        "double(np.ones(50)), double(np.ones(50))\n"
    )
    environment = os.environ | {"DOCC_TRACE": "trace.json", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "s.py"], cwd=tmp_path, env=environment, check=True)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [(x["ph"], x["name"]) for x in events] == [("X", "double"), ("X", "double s.py:5")] * 2
    call, region = events[:2]
    assert call["ts"] <= region["ts"] and region["dur"] <= call["dur"] and region["args"]["operations"] == 50
    assert str(load(tmp_path / "trace.json")).splitlines()[1].split()[:3] == ["double", "s.py:5", "2"]


def test_a_trace_that_cannot_be_written_is_printed(monkeypatch, tmp_path, capsys):
    native(lambda x: x + 1, instrumentation_mode="ols")(np.ones(9))
    monkeypatch.setenv("DOCC_TRACE", str(tmp_path / "missing" / "trace.json"))
    probes._save()
    assert "all calls" in capsys.readouterr().err


def test_version_1_is_read():
    [_, region] = load(Path(__file__).with_name("testdata") / "trace-1.json").regions
    assert (region.title, region.runs, region.operations) == ("double s.py:5", 2, 100)


@pytest.mark.parametrize(
    ("old", "new"), [('"version": 1', '"version": 2'), ('"runs": 2', '"runs": []'), ("}]}", "")]
)
def test_a_damaged_or_later_trace_is_refused(old, new, tmp_path):
    text = (Path(__file__).with_name("testdata") / "trace-1.json").read_text()
    (tmp_path / "t.json").write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=r"Cannot read .*t\.json as a trace"):
        load(tmp_path / "t.json")


def test_the_roofline_has_the_regions_and_the_measured_ceilings(monkeypatch, tmp_path):
    measure = ceilings.measure
    monkeypatch.setattr(ceilings, "cache_bytes", lambda threads: {"L2": 1 << 18, "L3": 1 << 21})
    monkeypatch.setattr(ceilings, "measure", lambda threads: measure(threads, 0))
    with pytest.raises(ValueError, match="needs a loop nest"):
        profile().roofline(tmp_path / "r.svg")
    native(two_nests, instrumentation_mode="ols")(np.ones((50, 50)), np.ones(999), np.ones(999))
    profile().roofline(tmp_path / "r.svg")
    picture = (tmp_path / "r.svg").read_text()
    assert picture.count("two_nests profile_test.py") == 2
    assert all(f"{name}: " in picture for name in ("L2", "L3", "memory", "float64"))
