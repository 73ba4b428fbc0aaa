"""The GPU targets, and the tools that C shares with Python."""

from pathlib import Path

import numpy as np
import pytest

from docc._cli.main import main
from docc._tools.tune import bench, space
from docc.python import native

SWEEPS = """APART double sweeps(int count, int n, double a[n][n], double b[n][n]) {
  double s = 0;
  for (int t = 0; t < count; t++) {
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) b[i][j] = a[i - 1][j] - a[i][j + 1];
    for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) a[i][j] = fmin(b[i + 1][j], b[i][j - 1]);
  }
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) s += a[i][j];
  return s;
}
int main(void) {
  void *a = numbers(22500), *b = numbers(22501);
  printf("%g\\n", sweeps(6, 150, a, b)), show(a, 22500), show(b, 22500);
}"""


@pytest.fixture
def command(monkeypatch, capfd):
    def call(*words):
        monkeypatch.setattr("sys.argv", ["docc", *words])
        assert main() == 0
        return capfd.readouterr().out

    return call


@pytest.mark.parametrize(
    "flags",
    [
        ["-docc-tune=cuda"],
        ["-docc-tune=rocm"],
        ["-docc-tune=cuda", "-docc-no-offloading-transfer-opt", "-docc-offloading-force-synchronous"],
    ],
)
def test_nests_run_on_the_emulated_gpu(agree, monkeypatch, flags):
    monkeypatch.setenv("DOCC_GPU_EMULATE", "1")
    explanation, runs = agree(SWEEPS, *flags)
    assert "tuned, with a GPU" in explanation and runs == 1


def test_traces_are_for_the_report(agree, command, monkeypatch):
    monkeypatch.setenv("DOCC_TRACE", "trace.json")
    assert agree(SWEEPS, "-docc-instrument=ols")[1] == 1
    assert "main.c:19" in command("report", "trace.json")


def test_captures_replay(agree, command):
    assert agree(SWEEPS, "-docc-capture-args")[1] == 1
    assert "main.c:19" in command("replay", "docc-captures")


def test_the_explanation_as_a_page(agree):
    explanation, _ = agree(SWEEPS, "-docc-explain=page.html")
    page = Path("page.html").read_text()
    assert not explanation and "tuned, with" in page and " &lt; count" in page


def test_functions_without_a_vector_formula(agree):
    _, runs = agree(
        """APART void bend(int n, double* x) { for (int i = 0; i < n; i++) x[i] = atan(x[i]) + erf(x[i]); }
        int main(void) { double* x = numbers(90000); bend(90000, x), show(x, 90000); }"""
    )
    assert runs == 1


def test_a_schedule_from_python_serves_c(agree, monkeypatch, folder):
    def relax(a, b):
        for i in range(1, len(a) - 1):
            for j in range(1, len(a) - 1):
                b[i, j] = a[i - 1, j] - a[i, j + 1]

    def seconds(_, runner):
        libraries.append(runner._variant.library)
        return 0.01 if libraries[-1] == libraries[0] else 0.005

    libraries = []
    monkeypatch.setenv("DOCC_TUNING_DB", str(folder / "tuning.db"))
    monkeypatch.setattr(bench.Bench, "seconds", seconds)
    monkeypatch.setattr(space, "moves", lambda job: [("vectorize.unroll", 2)])
    native(relax, target="openmp").tune(*np.ones((2, 400, 400)), time_budget=20, progress=False)
    explanation, runs = agree(
        """APART void relax(int n, double a[n][n], double b[n][n]) {
          for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) b[i][j] = a[i - 1][j] - a[i][j + 1];
        }
        int main(void) {
          void *a = numbers(160001), *b = numbers(160000);
          relax(400, a, b), show(b, 160000);
        }""",
        "-docc-transfer-tune",
    )
    assert "tuned: vectorize.unroll=2" in explanation and runs == 1
