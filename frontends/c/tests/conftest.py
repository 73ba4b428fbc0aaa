import linecache
import subprocess
from pathlib import Path

import pytest

from docc._cc import driver

# Small whole numbers, so that regrouped sums are exact. `optnone` keeps docc out of these helpers.
START = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define HELPER __attribute__((noinline, optnone))
#define APART __attribute__((noinline))
HELPER double* numbers(int count) {
  double* x = (double*)malloc(count * sizeof *x);
  for (int i = 0; i < count; i++) x[i] = (i * 7 + count) % 11 - 4;
  return x;
}
HELPER void show(const double* x, int count) {
  unsigned long digest = 0;
  for (int i = 0; i < count; i++) digest = digest * 31 + (long)(x[i] * 1024);
  printf("%lu\n", digest);
}
"""

# Counts the regions that run as tuned code.
COUNTER = r"""
#include <stdio.h>
int __real_docc_run_region(void*, void*, void*, void*, void*);
int __wrap_docc_run_region(void* a, void* b, void* c, void* d, void* e) {
  const int has_run = __real_docc_run_region(a, b, c, d, e);
  if (has_run) fputs("ran\n", stderr);
  return has_run;
}
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    linecache.clearcache()  # Each test has its own main.c.
    return tmp_path


@pytest.fixture
def docc():
    return lambda *words, is_cpp=False: driver.main(words, is_cpp=is_cpp)


@pytest.fixture
def run():
    return lambda program: subprocess.run([program], capture_output=True, text=True, check=True, timeout=120)


@pytest.fixture
def agree(docc, run, capfd):
    """Asserts that a program prints the same at -O0 and tuned. Returns the explanation and the tuned runs."""

    def check(text, *flags, name="main.c"):
        Path(name).write_text(START + text)
        Path("counter.c").write_text(COUNTER)
        is_cpp = not name.endswith(".c")
        assert (
            docc("-c", "counter.c") == docc("-O0", name, "-o", "plain", "-lm", "-pthread", is_cpp=is_cpp) == 0
        )
        counted = ("counter.o", "-Wl,--wrap=docc_run_region")
        capfd.readouterr()
        assert docc("-O2", "-docc-tune=openmp", "-docc-explain", *flags, name, *counted, is_cpp=is_cpp) == 0
        explanation, tuned = capfd.readouterr().err, run("./a.out")
        assert tuned.stdout == run("./plain").stdout != ""
        return explanation, tuned.stderr.count("ran")

    return check
