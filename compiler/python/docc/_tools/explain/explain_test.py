import html.parser
import inspect
import math

import numpy as np
import pytest

from docc.python import native

N = 600


def explain(function, *arguments, **options):
    return native(function, **{"target": "openmp"} | options).explain(*arguments)


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(k for k, line in enumerate(lines) if text in line)


def notes(report, function, text):
    return " | ".join(x.text for x in report._notes if x.place and x.place.line == line_of(function, text))


def first_cause(report):
    place, text = report._causes()[0]
    assert " ".join(text.split()) in " ".join(str(report).split())
    return int(place.rpartition(":")[2] or 0), text


def recurrence(signal, level):
    for t in range(1, len(signal)):
        level[t] = math.tanh(level[t - 1]) + signal[t]


def test_a_recurrence_is_named_with_its_write_and_read():
    line, text = first_cause(explain(recurrence, np.ones(N * N), np.ones(N * N)))
    at = line_of(recurrence, "tanh")
    assert line == line_of(recurrence, "for t")
    assert text == (
        f"not parallel and not vectorized: one iteration writes `level[t]` (line {at}), "
        f"and a later one reads `level[t - 1]` (line {at})"
    )


def sorts_rows(table, out):
    for row in range(len(table)):
        out[row] = np.sort(table[row])[3]


def test_a_host_call_in_a_loop_is_named():
    line, text = first_cause(explain(sorts_rows, np.ones((N, 8)), np.ones(N)))
    assert line == line_of(sorts_rows, "np.sort")
    assert f"`numpy.sort` runs in Python, in each iteration of line {line - 1}" in text


def shift(source, target):
    for k in range(len(source)):
        target[k] = 2 * source[k]


def test_overlapping_arguments_are_named():
    x = np.ones(N * N)
    line, text = first_cause(explain(shift, x[:-1], x[1:]))
    assert line == line_of(shift, "for k")
    assert "`target` and `source` may share memory" in text
    assert not explain(shift, x, x.copy())._causes()


def column_sums(grid, sums):
    for j in range(grid.shape[1]):
        for i in range(grid.shape[0]):
            sums[j] += grid[i, j]


def test_a_walk_across_memory_is_named_in_the_users_order_of_axes():
    report = explain(column_sums, np.ones((N, 512)), np.ones(512), target="none")
    assert 'target="none"' in report._causes()[0][1]
    assert "`grid[i, j]`" in (text := notes(report, column_sums, "for i")) and "jumps 4 KiB" in text
    assert "jumps" not in str(explain(column_sums, np.ones((N, 512), order="F"), np.ones(512), target="none"))

    def row_sums(grid, sums):
        for i in range(grid.shape[0]):
            for j in range(grid.shape[1]):
                sums[i] += grid[i, j]

    assert "`grid[i, j]`" in str(explain(row_sums, np.ones((N, N), order="F"), np.ones(N), target="none"))


def search(values, limit):
    for k in range(len(values)):
        if values[k] > limit:
            return k
    return -1


def test_an_early_exit_is_named():
    line, text = first_cause(explain(search, np.ones(N * N), 2.0))
    assert line == line_of(search, "for k")
    assert f"line {line_of(search, 'return k')} may leave the loop early" in text


def follow(parents, depth):
    for node in range(len(parents)):
        depth[node] = depth[parents[node]] + 1


def test_a_subscript_that_depends_on_data_is_named_and_its_check_listed():
    report = explain(follow, np.zeros(N * N, np.int64), np.zeros(N * N))
    assert "reads `depth[parents[node]]`" in first_cause(report)[1]
    [check] = report._checks
    assert check.failure.startswith("IndexError") and check.when.startswith("in each iteration")


def test_an_operation_without_a_vector_instruction_is_named():
    def remainders(a, b, out):
        for k in range(len(a)):
            out[k] = a[k] // b[k]

    report = explain(remainders, *np.ones((3, N * N), np.int64))
    assert "no vector instruction for //" in first_cause(report)[1]


def pipeline(a, b, x):
    product = a @ b
    scaled = x * 2
    wave = np.sin(x)
    damped = np.exp(-x)
    return product, wave + scaled, damped, wave


def test_products_fusion_and_arrays():
    report = explain(pipeline, np.ones((N, N)), np.ones((N, N)), np.ones(N * N))
    assert "GEMM" in notes(report, pipeline, "a @ b")
    assert "never stored" in notes(report, pipeline, "x * 2")
    assert f"fused with line {line_of(pipeline, 'np.sin')}, line {line_of(pipeline, 'return')}" in notes(
        report, pipeline, "np.exp"
    )
    assert all(word in notes(report, pipeline, "np.sin") for word in ("parallel", "vectorized"))
    arrays = {x.name: x[2:4] for x in report._temporaries}
    assert arrays["product"] == (f"float64[{N}, {N}]", 8 * N * N) and "scaled" not in arrays
    assert {"tracing", "fuse", "schedule", "writing C"} <= report._seconds.keys()
    assert "docc_entry" in report.code


def relax(a, b):
    b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])


def jacobi(a, b, steps):
    for _ in range(steps):
        relax(a, b)
        relax(b, a)


def test_tiles_and_callees_are_shown_and_nothing_runs():
    a, b = np.ones((N, N)), np.zeros((N, N))
    report = explain(jacobi, a, b, 20)
    assert "tiled in time" in notes(report, jacobi, "for _")
    assert "vectorized" in notes(report, relax, "0.25")
    assert "def relax(a, b):" in str(report) and not b.any()


def test_small_sizes_say_that_threads_stay_asleep():
    assert "too little work" in notes(explain(shift, np.ones(50), np.ones(50)), shift, "for k")


def test_gpu_targets_tell_kernels_from_the_host(monkeypatch):
    monkeypatch.setenv("DOCC_GPU_EMULATE", "1")
    assert "GPU kernel" in notes(explain(shift, np.ones(N), np.ones(N), target="cuda"), shift, "for k")
    report = explain(sorts_rows, np.ones((N, 8)), np.ones(N), target="cuda")
    assert "runs on the host" in notes(report, sorts_rows, "for row")


def test_source_text_stays_text(tmp_path):
    def marked(x):
        """</td></table><script>alert("&amp;")</script> <img src=x onerror=alert(1)> é"""
        return x + 1

    class Reader(html.parser.HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)
            assert not {"src", "href", "onerror"} & dict(attributes).keys()

        def handle_data(self, data):
            self.text += data

    report = explain(marked, np.ones(9))
    report.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    (reader := Reader()).feed(page)
    assert not reader.tags & {"script", "img", "link"}
    assert marked.__doc__ in reader.text and report.code in reader.text
    assert report._repr_html_() in page


def test_bad_arguments_raise_as_a_call_does():
    with pytest.raises(TypeError, match="missing 1 required"):
        native(shift).explain(np.ones(3))


def test_subscripts_are_quoted_from_the_source():
    def backwards(d, x):
        for i in range(len(d) - 3, -1, -2):
            x[i] = math.sin(x[i + 2]) + x[i] * d[i]

    def through_a_view(u):
        inner = u[1:]
        for i in range(1, len(inner)):
            inner[i] = math.sin(inner[i - 1])

    text = first_cause(explain(backwards, np.ones(N * N), np.ones(N * N)))[1]
    assert "writes `x[i]`" in text and "reads `x[i + 2]`" in text
    text = first_cause(explain(through_a_view, np.ones(N * N)))[1]
    assert "writes `inner[i]`" in text and "reads `inner[i - 1]`" in text


def test_causes_whose_cost_is_unknown_are_named():
    def spectrum(a):
        return np.linalg.eigvals(np.exp(a))

    def collects(x):
        found = np.zeros(0)
        for k in range(len(x)):
            found = np.concatenate((found, x[k : k + 1]))
        return found

    report = explain(spectrum, np.ones((N, N)))
    assert "eigvals" in first_cause(report)[1] and "NumPy's linear algebra" in notes(report, spectrum, "exp")
    report = explain(collects, np.ones(N))
    assert any("new array of another size" in text for _, text in report._causes())
    assert "float64[?]" in str(report)


def test_no_other_target_is_advised_for_a_recurrence():
    [(_, text)] = explain(recurrence, np.ones(N), np.ones(N), target="none")._causes()
    assert text.startswith("runs in order on any target: one iteration writes `level[t]`")


def test_a_host_call_in_a_branch_is_not_blamed_for_every_iteration():
    def warns(x):
        for k in range(len(x)):
            if x[k] < 0:
                print("negative")

    assert "`print` runs in Python, whenever" in notes(explain(warns, np.ones(N)), warns, "print")
