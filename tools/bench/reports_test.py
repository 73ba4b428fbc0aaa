"""The table, the JSON and the chart, from made-up times."""

import json
from xml.etree import ElementTree

import pytest

from tools.bench.ceilings import Ceilings
from tools.bench.chart import write_chart
from tools.bench.contenders import CONTENDERS
from tools.bench.json_report import to_json
from tools.bench.machine import Machine
from tools.bench.markdown import format_seconds
from tools.bench.memory_table import memory_to_markdown
from tools.bench.protocol import Problem
from tools.bench.results import Measurement, Results, Row
from tools.bench.table import to_markdown
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.cost import Cost

NAMES = ["numpy", "numba-serial", "numba-parallel", "jax", "docc-openmp"]
TIMES = {
    "jacobi_2d": [0.8, 0.4, 0.2, 0.05, 0.1],
    "matmul": [0.1, 0.4, Problem("failed", "TypingError: no"), None, 0.2],
    "softmax": [0.1, 0.1, 0.2, 0.4, Problem("wrong", "result differs")],
}
CEILINGS = Ceilings({"float64": 50e9, "float32": 100e9}, {"L2": 200e9, "memory": 20e9}, {"L2": 1 << 20})


def results(names=NAMES):
    def measurement(time):
        if time is None or isinstance(time, Problem):
            return Measurement(problem=time)
        return Measurement(2.0, [9 * time, time, time / 2], peak_bytes=int(time * (5 << 20)))

    rows = [
        Row(
            WORKLOADS[workload],
            {name: measurement(times[NAMES.index(name)]) for name in names},
            Cost(10**9, 10**6),
            3 << 20,
        )
        for workload, times in TIMES.items()
    ]
    machine = Machine("Some CPU", 4, 2, "Linux", {"numpy": "2.0"})
    return Results(machine, "medium", 3, [CONTENDERS[name] for name in names], rows, CEILINGS)


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_table():
    text = to_markdown(results())
    for line in [
        "| workload | numpy | numba-serial | numba-parallel | jax | docc-openmp | docc-openmp over numpy "
        "| docc-openmp over best numba | docc-openmp over jax | docc-openmp over best peer "
        "| docc-openmp of ceiling |",
        "| jacobi_2d | 800 ms | 400 ms | 200 ms | 50.0 ms | 100 ms | 8.00x | 2.00x | ▼ 0.50x | ▼ 0.50x "
        "| 20% of FMA |",
        "| matmul † | 100 ms | 400 ms | **failed** | - | 200 ms | ▼ 0.50x | 2.00x | - | ▼ 0.50x "
        "| 10% of FMA |",
        "| softmax | 100 ms | 100 ms | 200 ms | 400 ms | **wrong** | - | - | - | - | - |",
        "| **geomean** | | | | | | **2.00x (2 of 3)** | **2.00x (2 of 3)** | **▼ 0.50x (1 of 3)** "
        "| **▼ 0.50x (2 of 3)** | **14%** |",
        "| numpy | 2.00x | 1 of 2 | ▼ 0.50x on matmul |",
        "Losses of docc-openmp, each to the fastest peer: jacobi_2d (0.50x, jax), matmul (0.50x, numpy).",
        "| softmax | 2.00 s | 2.00 s | 2.00 s | 2.00 s | **wrong** |",
    ]:
        assert line in lines_of(text)
    assert "docc-openmp on softmax, wrong:\n\n    result differs" in text


def test_without_docc_the_peers_are_compared_with_numpy():
    lines = lines_of(to_markdown(results(NAMES[:-1])))
    assert any(line.endswith("| best numba over numpy | jax over numpy |") for line in lines)


def test_memory_table():
    lines = lines_of(memory_to_markdown(results(["numpy", "docc-openmp"])))
    assert "| jacobi_2d | 3.0 MiB | 4.0 MiB | 0.5 MiB | 4.00x |" in lines
    assert "| softmax | 3.0 MiB | 0.5 MiB | **wrong** | - |" in lines


def test_one_numba_variant_is_not_called_the_best():
    text = to_markdown(results(["numpy", "numba-serial", "docc-openmp"]))
    assert "docc-openmp over numba-serial" in text
    assert "best numba" not in text


@pytest.mark.parametrize(
    ("seconds", "text"), [(2.5e-7, "0.25 µs"), (0.0009999, "1.00 ms"), (0.01234, "12.3 ms"), (120, "120 s")]
)
def test_format_seconds(seconds, text):
    assert format_seconds(seconds) == text


def test_json():
    report = json.loads(to_json(results()))
    assert report["format_version"] == 1
    assert report["machine"]["threads"] == 2
    assert report["machine"]["versions"] == {"numpy": "2.0"}
    assert report["workloads"]["matmul"]["vectorized_baseline"]
    softmax = report["workloads"]["softmax"]["contenders"]
    assert softmax["numpy"]["seconds"] == 0.1
    assert softmax["docc-openmp"] == {"status": "wrong", "detail": "result differs"}
    matmul = report["workloads"]["matmul"]["contenders"]
    assert matmul["jax"] == {"status": "no form"}
    assert matmul["docc-openmp"]["ceiling_share"] == {"fraction": pytest.approx(0.1), "bound": "FMA"}
    worst = report["summary"]["docc-openmp"]["numpy"]["worst"]
    assert worst == {"workload": "matmul", "opponent": "numpy", "speedup": 0.5}


@pytest.mark.parametrize("names", [NAMES, ["numpy"]])
def test_chart(names, tmp_path):
    path = tmp_path / "chart.svg"
    write_chart(results(names), path)
    assert ElementTree.parse(path).getroot().tag.endswith("svg")
    assert ("wrong" in path.read_text(encoding="utf-8")) == ("docc-openmp" in names)
