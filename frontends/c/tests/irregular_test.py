"""Loops with tables of rows, gathers, early exits, local arrays and swapped pointers."""

import re

import pytest

ROWS = r"""
HELPER double** rows(int n, int m, int gap) {
  double** table = (double**)malloc(n * sizeof *table);
  for (int i = 0; i < n; i++) {
    table[i] = numbers(m), table[i][i % m] = 3;
    if (i == gap) numbers(m);
  }
  return table;
}
HELPER void show_rows(double** table, int n, int m) { for (int i = 0; i < n; i += 7) show(table[i], m); }
"""


def verdict(explanation, function):
    """That on its first loop."""
    return re.search(rf"^{function}, in .*?((tuned, with|left alone, as) [^\n]*)", explanation, re.S | re.M)[
        1
    ]


def test_evenly_spaced_rows_are_one_array(agree):
    explanation, runs = agree(
        ROWS
        + """APART void product(int n, double** a, double** b, double** c) {
          for (int j = 0; j < n; j++) c[0][j] = 1;
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
        }
        int main(void) {
          double **a = rows(90, 90, -1), **b = rows(90, 90, -1), **c = rows(90, 90, -1);
          product(90, a, b, c), show_rows(c, 90, 90);
          c[5] = c[6], product(90, a, b, c), show_rows(c, 90, 90);
          product(90, a, a + 1 - 1, a), product(0, 0, 0, 0);
        }"""
    )
    assert "a matrix product" in verdict(explanation, "product") and runs == 1


def test_rows_that_were_allocated_in_turns(agree):
    _, runs = agree(
        ROWS
        + """APART void steps(int count, int n, double** u, double** v) {
          for (int t = 0; t < count; t++) {
            for (int i = 1; i < n - 1; i++)
              for (int j = 1; j < n - 1; j++) v[i][j] = u[i - 1][j] - u[i + 1][j] + u[i][j - 1];
            double** spare = u; u = v; v = spare;
          }
          show_rows(u, n, n);
        }
        HELPER void fill(double** u, double** v) {
          for (int i = 0; i < 200; i++) u[i] = numbers(200), v[i] = numbers(200);
        }
        int main(void) {
          double *u[200], *v[200];
          fill(u, v), steps(5, 200, u, v), show_rows(u, 200, 200);
        }"""
    )
    assert runs == 1


def test_tables_of_tables_and_vectors_of_vectors(agree):
    _, runs = agree(
        ROWS
        + """#include <vector>
        using Matrix = std::vector<std::vector<double>>;
        APART void smooth(int n, double*** u, double*** v) {
          for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
              for (int k = 0; k < n; k++) v[i][j][k] = u[i - 1][j][k] + u[i][j + 1][k];
        }
        APART void transpose(const Matrix& a, Matrix& b) {
          for (size_t i = 0; i < a.size(); i++)
            for (size_t j = 0; j < a[0].size(); j++) b[j][i] = a[i][j] + i;
        }
        int main() {
          double **u[40], **v[40];
          for (auto& each : u) each = rows(40, 40, -1);
          for (auto& each : v) each = rows(40, 40, -1);
          smooth(40, u, v), show_rows(v[9], 40, 40);
          Matrix a(300, std::vector<double>(300, 2)), b(300, std::vector<double>(300));
          transpose(a, b), show(b[9].data(), 300);
        }""",
        name="main.cpp",
    )
    assert runs >= 2


@pytest.mark.parametrize("counter", ["int", "unsigned", "size_t"])
def test_a_gather_that_meets_its_output_is_undone(agree, counter):
    explanation, runs = agree(
        f"""typedef {counter} Index;
        APART void multiply(int n, const Index* starts, const Index* columns, const double* x, double* y) {{
          for (int i = 0; i < n; i++) {{
            double sum = 0;
            for (Index k = starts[i]; k < starts[i + 1]; k++) sum += x[columns[k]] * (k % 3 == 0);
            y[i] += sum;
          }}
        }}
        Index starts[50001], columns[200000];
        HELPER void fill(void) {{
          for (int i = 0; i <= 50000; i++) starts[i] = i / 2 * 8;
          for (int k = 0; k < 200000; k++) columns[k] = k * 31L % 1000 + (k == 150000) * 90000;
        }}
        int main(void) {{
          double *x = numbers(120000), *y = numbers(50000);
          fill(), multiply(50000, starts, columns, x, y), show(y, 50000);
          multiply(50000, starts, columns, x, x + 60000), show(x, 120000);
          multiply(50000, starts, columns, x, y), show(y, 50000);
        }}"""
    )
    assert "threads" in verdict(explanation, "multiply") and runs == 1


def test_ragged_rows_and_linked_lists_are_read_on_threads(agree):
    _, runs = agree(
        """typedef struct Node { struct Node* next; double* values; int count; } Node;
        APART double total(int n, Node** heads) {
          double s = 0;
          for (int i = 0; i < n; i++)
            for (Node* p = heads[i]; p; p = p->next)
              for (double* x = p->values; x != p->values + p->count; x++) s += *x;
          return s;
        }
        Node nodes[9000], *heads[9000];
        HELPER void fill(void) {
          for (int i = 0; i < 9000; i++) {
            nodes[i] = (Node){i % 5 ? &nodes[i - 1] : 0, i % 3 ? numbers(i % 17 + 1) : 0, i % 3 ? i % 17 : 0};
            heads[i] = i % 7 ? &nodes[i] : 0;
          }
        }
        int main(void) { fill(), printf("%g\\n", total(9000, heads)); }"""
    )
    assert runs == 1


def test_histograms_whose_bins_are_bounded(agree):
    _, runs = agree(
        """APART void guarded(int n, const double* x, int bins, double* counts) {
          for (int i = 0; i < n; i++) { int k = x[i]; if (k >= 0 && k < bins) counts[k] += 1; }
        }
        double fixed[20];
        APART void global(int n, const double* x) { for (int i = 0; i < n; i++) fixed[(int)x[i] + 4] += 2; }
        int main(void) {
          double *x = numbers(900000), *counts = numbers(5);
          guarded(900000, x, 5, counts), show(counts, 5), global(900000, x), show(fixed, 20);
        }"""
    )
    assert runs == 2


def test_inner_loops_may_end_early(agree):
    _, runs = agree(
        """static int escape(double x, double y) {
          double a = 0, b = 0;
          for (int k = 0; k < 50; k++) {
            if (a * a + b * b > 4) return k;
            double next = a * a - b * b + x;
            b = 2 * a * b + y, a = next;
          }
          return -1;
        }
        APART void image(int n, double* out) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) out[i * n + j] = escape(i / 64. - 2, j / 64. - 1);
        }
        APART void collatz(int n, double* out) {
          for (int i = 1; i < n; i++) {
            int steps = 0;
            for (long x = i; x != 1; steps++)
              switch (x & 3) { case 0: x /= 4; break; case 2: x /= 2; break; default: x = 3 * x + 1; }
            out[i] = steps;
          }
        }
        int main(void) {
          double* x = numbers(40000);
          image(200, x), show(x, 40000), collatz(40000, x), show(x, 40000);
        }""",
        "-ffp-contract=off",
    )
    assert runs == 2


def test_branches_and_wrapping_at_the_boundaries(agree):
    _, runs = agree(
        """APART void padded(int n, const double* x, double* y) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
            double s = 0;
            for (int p = -1; p <= 1; p++) for (int q = -1; q <= 1; q++)
              if (i + p >= 0 && i + p < n && j + q >= 0 && j + q < n) s += x[(i + p) * n + j + q];
            y[i * n + j] = s;
          }
        }
        APART void periodic(unsigned n, const double* x, double* y) {
          for (unsigned i = 0; i < n; i++) for (unsigned j = 0; j < n; j++)
            y[i * n + j] = x[(i == 0 ? n - 1 : i - 1) * n + j] - x[i * n + (j == n - 1 ? 0 : j + 1)];
        }
        int main(void) {
          double* x = numbers(2 * 160000);
          padded(400, x, x + 160000), periodic(400, x + 160000, x), show(x, 2 * 160000);
        }"""
    )
    assert runs == 2


def test_arrays_of_one_iteration(agree):
    explanation, runs = agree(
        """APART void groups(int n, int m, const double* x, double* y) {
          for (int i = 0; i < n; i++) {
            double seen[11] = {0};
            for (int j = 0; j < m; j++) seen[(int)x[i * m + j] + 4] += j;
            y[i] = seen[i % 11];
          }
        }
        APART void chosen(int n, int c, double* x) {
          for (int i = 0; i < n; i++) {
            double own[2] = {i, 1}, *p = c ? own : x;
            x[i] = p[i & 1];
          }
        }
        int main(void) {
          double *x = numbers(900000), *y = numbers(9000);
          groups(9000, 100, x, y), show(y, 9000), chosen(900000, x[0] < 99, x), show(x, 900000);
        }"""
    )
    assert "threads" in verdict(explanation, "groups") and runs == 1


def test_time_loops_that_pass_pointers_round_are_tiled(agree):
    explanation, runs = agree(
        """static void inlined_step(int n, const double* now, double* next) {
          for (int i = 1; i < n - 1; i++) next[i] = fmin(now[i - 1], now[i + 1] + 1);
        }
        APART double* waves(int count, int n, double* a, double* b, double* c) {
          for (int t = 0; t < count; t++) {
            for (int i = 1; i < n - 1; i++) c[i] = b[i - 1] - b[i + 1] - a[i];
            double* spare = a; a = b; b = c; c = spare;
          }
          return b;
        }
        APART double* heat(int count, int n, double* a, double* b) {
          while (count--) { inlined_step(n, a, b); double* spare = a; a = b; b = spare; }
          return a;
        }
        int main(void) {
          double *a = numbers(90000), *b = numbers(90001), *c = numbers(90002);
          for (int count = 1; count < 6; count++)
            show(waves(count, 90000, a, b, c), 90000), show(heat(count, 90000, a, b), 90000);
        }"""
    )
    assert all("tiles" in verdict(explanation, each) for each in ("waves", "heat")) and runs == 3 + 4


def test_nothing_is_touched_that_the_program_skips(agree):
    _, runs = agree(
        """#include <sys/mman.h>
        APART void sometimes(int n, const double* x, const double* extra, double* last, double* y) {
          for (int i = 0; i < n; i++) {
            if (x[i] > 50) y[i] = *extra + extra[i], last[0] += 1;
            else y[i] = x[i] + 1;
          }
        }
        APART void search(int n, int m, const double* keys, const double* x, double* y) {
          for (int i = 0; i < n; i++) { int j = 0; for (; j < m; j++) if (keys[j] == x[i]) break; y[i] = j; }
        }
        int main(void) {
          double *x = numbers(900000), *y = numbers(900000);
          double* page = mmap(0, 1 << 24, 0, MAP_PRIVATE | MAP_ANON, -1, 0);
          sometimes(900000, x, page, page + 1000000, y), show(y, 900000);
          mprotect(page, 4096, PROT_READ | PROT_WRITE);
          for (int k = 0; k < 11; k++) page[501 + k] = k - 4;
          search(900000, 100, page + 501, x, y), show(y, 900000);
        }"""
    )
    assert runs == 2
