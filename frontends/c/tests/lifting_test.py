"""Loops as people write them are tuned, and run as tuned code only where that is right."""

from pathlib import Path

import pytest

PRODUCTS = {
    "flat": ("double *a, double *b, double *c", "int", "c[i * n + j] += a[i * n + k] * b[k * n + j]"),
    "unsigned": (
        "double *a, double *b, double *c",
        "unsigned",
        "c[i * n + j] += a[i * n + k] * b[j * n + k]",
    ),
    "variable length": (
        "double a[n][n], double b[n][n], double c[n][n]",
        "int",
        "c[i][j] += a[i][k] * b[k][j]",
    ),
    "fixed": ("double a[][90], double b[][90], double c[][90]", "size_t", "c[i][j] += a[k][i] * b[k][j]"),
}


@pytest.mark.parametrize("kind", PRODUCTS)
def test_matrix_products(agree, kind):
    arrays, counter, update = PRODUCTS[kind]
    loops = "".join(f"for ({counter} {x} = 0; {x} < n; {x}++) " for x in "ijk")
    explanation, runs = agree(
        f"""APART void product({counter} n, {arrays}) {{ {loops} {update}; }}
        int main(void) {{
          void *a = numbers(8100), *b = numbers(8101), *c = numbers(8102);
          product(90, a, b, c), product(90, a, a, c), product(3, a, b, c), show(c, 8100);
        }}"""
    )
    assert "a matrix product" in explanation and runs == 2


def test_overlapping_arrays_and_rows_take_the_original_loops(agree):
    _, runs = agree(
        """APART void smooth(int n, int m, int pitch, const double* x, double* y) {
          for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < m - 1; j++) y[i * pitch + j] = x[(i - 1) * pitch + j] - x[i * pitch + j + 1];
        }
        int main(void) {
          double *x = numbers(50000), *y = numbers(50001);
          smooth(200, 200, 210, x, y), show(y, 50000);
          smooth(200, 200, 150, x, y), show(y, 50000);
          smooth(200, 200, 210, x, x + 1), show(x, 50000);
          smooth(0, 200000, 200000, 0, 0);
        }"""
    )
    assert runs == 1


def test_counters_that_wrap_take_the_original_loops(agree):
    _, runs = agree(
        """APART double total(int n, unsigned short first, const double* x) {
          double s = 0;
          for (int i = 0; i < n; i++) s += x[(unsigned short)(first + i)];
          return s;
        }
        int main(void) {
          double* x = numbers(70000);
          printf("%g %g\\n", total(30000, 5, x), total(30000, 60000, x));
        }"""
    )
    assert runs <= 1


def test_sizes_and_pointers_in_structs(agree):
    _, runs = agree(
        """typedef struct { int rows, columns; double* data; } Matrix;
        typedef struct { float mass; int kind; double x; } Body;
        APART double lower(const Matrix* m) {
          double s = 0;
          for (int i = 0; i < m->rows; i++) for (int j = 0; j < i; j++) s += m->data[i * m->columns + j];
          return s;
        }
        APART void move(Body* bodies, int n) {
          for (Body* b = bodies; b != bodies + n; b++) if (b->kind != 1) b->x += b->mass;
        }
        APART void shrink(int* size, int* x) { for (int i = 0; i < *size; i++) x[i] = i / 2; }
        Body bodies[300000];
        int counts[900000];
        int main(void) {
          Matrix m = {300, 300, numbers(90000)};
          bodies[5].mass = bodies[6].mass = 2, bodies[6].kind = 1, counts[9] = 900000;
          move(bodies, 300000), shrink(&counts[9], counts);
          printf("%g %g %g %d\\n", lower(&m), bodies[5].x, bodies[6].x, counts[100]);
        }"""
    )
    assert runs == 2


def test_time_loops_lift_whole_and_give_their_variables(agree):
    explanation, runs = agree(
        """APART void steps(int count, int n, double* a, double* b) {
          int t, i, written = 0;
          for (t = 0; t < count; t++) {
            for (i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
            for (i = n - 2; i > 0; i--, written++) a[i] = fmin(b[i], b[i - 1]);
          }
          printf("%d %d\\n", t, written);
        }
        int main(void) { double* a = numbers(9000); steps(8, 9000, a, numbers(9001)), show(a, 9000); }"""
    )
    assert runs == 1 and explanation.count("tuned, with") == 1


def test_cpp(agree):
    _, runs = agree(
        """#include <algorithm>
        #include <array>
        #include <numeric>
        #include <vector>
        template <typename T> class Matrix {
          std::size_t width;
          std::vector<T> items;
         public:
          HELPER Matrix(std::size_t n) : width(n), items(n * n) {
            std::copy_n(numbers(n * n), n * n, items.data());
          }
          T& operator()(std::size_t i, std::size_t j) { return items[i * width + j]; }
          std::size_t size() const { return width; }
        };
        APART void add_transposed(Matrix<double>& a, Matrix<double>& b) {
          for (std::size_t i = 0; i < a.size(); ++i)
            for (std::size_t j = 0; j < a.size(); ++j) a(i, j) += b(j, i);
        }
        APART double squares(std::vector<double>& x) {
          std::transform(x.begin(), x.end(), x.begin(), [](double v) { return v * v; });
          return std::accumulate(x.begin(), x.end(), 0.0);
        }
        APART double total(const std::array<double, 30000>& x) {
          double s = 0;
          for (double v : x) s += v;
          return s;
        }
        std::array<double, 30000> fixed{1, 2, 3};
        int main() {
          Matrix<double> a(200), b(200);
          add_transposed(a, b), show(&a(0, 0), 40000);
          std::vector<double> x(&a(0, 0), &a(0, 0) + 40000);
          printf("%g %g\\n", squares(x), total(fixed));
        }""",
        name="main.cpp",
    )
    assert runs == 3


def test_the_programs_own_threads_may_call_tuned_code(agree):
    _, runs = agree(
        """#include <pthread.h>
        void* work(void* data) {
          double *x = data, s = 0;
          for (int i = 1; i < 900000; i++) s += x[i];
          return x[0] = s, x;
        }
        int main(void) {
          pthread_t threads[4];
          for (int k = 0; k < 4; k++) pthread_create(&threads[k], 0, work, numbers(900000 + k));
          for (int k = 0; k < 4; k++) { void* x; pthread_join(threads[k], &x), show(x, 1); }
        }"""
    )
    assert runs == 4


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("s += *(volatile double*)&x[i];", "volatile or atomic"),
        ("s += __atomic_load_n((long*)x + i, __ATOMIC_RELAXED) % 2;", "volatile or atomic"),
        ("s += x[i] + (rand() < 0);", "it calls rand"),
        ("if (x[i] > 100) break; s += x[i];", "in the middle of an iteration"),
        ("x[(int)x[i] + 5] = 1, s += 1;", "depends on the data"),
        ("s += (long double)x[i] * x[i] * x[i];", "a type other than"),
        ("s += sqrt(x[i] * x[i]) * (1 + errno_at_start);", "uses errno"),
    ],
)
def test_loops_that_are_left_alone_say_why(agree, body, reason):
    explanation, runs = agree(
        f"""#include <errno.h>
        APART double total(int n, double* x) {{
          double s = 0, errno_at_start = errno;
          for (int i = 0; i < n; i++) {{ {body} }}
          return s;
        }}
        int main(void) {{ errno = 0; printf("%g\\n", total(90000, numbers(90000))); }}"""
    )
    source, note = explanation.partition("total, in main.c")[2].splitlines()[1:3]
    assert runs == 0 and source.split()[0] == "20" and "left alone" in note and reason in note


def test_a_triangle_keeps_its_rows(agree):
    explanation, runs = agree(
        """APART void solve(double a[][300], double* x) {
          for (int i = 0; i < 300; i++) {
            for (int j = 0; j < i; j++) x[i] += a[i][j];
            x[i] *= a[i][i];
          }
        }
        int main(void) { double* x = numbers(300); solve((void*)numbers(90000), x), show(x, 300); }""",
        *("-docc-dump-sdfg", "-docc-work-dir=kept"),
    )
    [lifted] = Path("kept").rglob("00-traced.ir")
    assert runs == 1 and "= a[i, i] " in lifted.read_text() and "vectors" in explanation


def test_the_program_sees_nothing_of_the_helper_threads(agree):
    _, runs = agree(
        """#include <errno.h>
        #include <pthread.h>
        #include <signal.h>
        #include <unistd.h>
        APART void halve(int n, double* x) { for (int i = 0; i < n; i++) x[i] /= 2; }
        int main(void) {
          double* x = numbers(900000);
          errno = 0, halve(900000, x), printf("%d\\n", errno);
          sigset_t set;
          int got;
          sigemptyset(&set), sigaddset(&set, SIGUSR1), pthread_sigmask(SIG_BLOCK, &set, 0);
          kill(getpid(), SIGUSR1), usleep(20000), sigwait(&set, &got), printf("%d\\n", got);
          pthread_exit(0);
        }"""
    )
    assert runs == 1


def test_a_maximum_keeps_the_first_of_its_zeros(agree):
    explanation, _ = agree(
        """APART double most(int n, const double* x) {
          double m = -9;
          for (int i = 0; i < n; i++) if (x[i] > m) m = x[i];
          return m;
        }
        APART void least(int n, const double* x, double* m) {
          for (int i = 0; i < n; i++) if (-x[i] <= *m) *m = -x[i];
        }
        APART double norm(int n, const double* x) {
          double m = 0;
          for (int i = 0; i < n; i++) if (fabs(x[i]) > m) m = fabs(x[i]);
          return m;
        }
        double x[900000] = {-1, -1, -1, -0.0};
        int main(void) {
          double m = 9;
          least(900000, x, &m), printf("%g %g %g\\n", most(900000, x), m, norm(900000, x));
        }""",
        "-docc-option=vectorize.always=1",
    )
    assert "vectorized: " in explanation.partition("norm, in")[2]


def test_a_pragma_forbids_fusing_and_a_nan_keeps_its_payload(agree):
    _, runs = agree(
        """APART void residual(int n, const double* x, double* y) {
        #pragma STDC FP_CONTRACT OFF
          for (int i = 0; i < n; i++) y[i] = x[i] * x[i] - y[i];
        }
        APART void mark(int n, double* x) { for (int i = 0; i < n; i++) x[i] = __builtin_nan("1954"); }
        union { double x[900000]; long bits[900000]; } u = {{134217729}};
        double y[900000] = {134217729. * 134217729};
        int main(void) {
          residual(900000, u.x, y), mark(900000, u.x), printf("%g %lx\\n", y[0], u.bits[5]);
        }""",
        "-fshort-wchar",
    )
    assert runs >= 1
