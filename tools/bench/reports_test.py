"""The table, the JSON and the chart, from made-up times."""

import json
from xml.etree import ElementTree

import pytest

from tools.bench.chart import write_chart
from tools.bench.contenders import CONTENDERS
from tools.bench.json_report import to_json
from tools.bench.machine import Machine
from tools.bench.protocol import Problem
from tools.bench.results import Measurement, Results, Row
from tools.bench.table import format_seconds, to_markdown
from tools.bench.workloads import WORKLOADS

NAMES = ["numpy", "numba-serial", "numba-parallel", "docc-openmp"]
TIMES = {
    "jacobi_2d": [0.8, 0.4, 0.2, 0.1],
    "matmul": [0.1, 0.4, Problem("failed", "TypingError: no"), 0.2],
    "softmax": [0.1, 0.1, 0.2, Problem("wrong", "result differs")],
}


def results(names=NAMES):
    def measurement(time):
        if isinstance(time, Problem):
            return Measurement(problem=time)
        return Measurement(2.0, [9 * time, time, time / 2])

    rows = [
        Row(WORKLOADS[workload], {name: measurement(times[NAMES.index(name)]) for name in names})
        for workload, times in TIMES.items()
    ]
    machine = Machine("Some CPU", 4, 2, "Linux", {"numpy": "2.0"})
    return Results(machine, "medium", 3, [CONTENDERS[name] for name in names], rows)


def test_table():
    text = to_markdown(results())
    lines = [" ".join(line.split()) for line in text.splitlines()]
    for line in [
        "| workload | numpy | numba-serial | numba-parallel | docc-openmp | best numba over numpy "
        "| docc-openmp over numpy | docc-openmp over best numba |",
        "| jacobi_2d | 800 ms | 400 ms | 200 ms | 100 ms | 4.00x | 8.00x | 2.00x |",
        "| matmul † | 100 ms | 400 ms | **failed** | 200 ms | ▼ 0.25x | ▼ 0.50x | 2.00x |",
        "| softmax | 100 ms | 100 ms | 200 ms | **wrong** | 1.00x | - | - |",
        "| **geomean** | | | | | **1.00x** | **2.00x (2 of 3)** | **2.00x (2 of 3)** |",
        "| softmax | 2.00 s | 2.00 s | 2.00 s | **wrong** |",
    ]:
        assert line in lines
    assert "docc-openmp on softmax, wrong:\n\n    result differs" in text


def test_one_numba_variant_is_not_called_the_best():
    text = to_markdown(results(["numpy", "numba-serial", "docc-openmp"]))
    assert "docc-openmp over numba-serial" in text
    assert "best" not in text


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


@pytest.mark.parametrize("names", [NAMES, ["numpy"]])
def test_chart(names, tmp_path):
    path = tmp_path / "chart.svg"
    write_chart(results(names), path)
    assert ElementTree.parse(path).getroot().tag.endswith("svg")
    assert ("docc-openmp: wrong" in path.read_text(encoding="utf-8")) == ("docc-openmp" in names)
