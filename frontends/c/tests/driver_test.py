"""The command behaves as the compiler under it does."""

import subprocess
from pathlib import Path

import pytest

EXAMPLE = str(Path(__file__).absolute().parent.parent / "examples/waxpby.c")
TOTAL = "40000002000000\n"
TUNE = ("-O2", "-docc-tune=openmp")
SUM = """double total(int n, const double* x) {
  double s = 0;
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
"""
MAIN = """#include <stdio.h>
double total(int, const double*);
double x[100000];
int main(void) { x[7] = 2; x[99999] = 3; printf("%g\\n", total(100000, x)); }
"""


def is_tuned(path):
    return b"docc_run_region" in Path(path).read_bytes()


@pytest.fixture(autouse=True)
def sources(folder):
    Path("sum.c").write_text(SUM)
    Path("main.c").write_text(MAIN)


@pytest.mark.parametrize(
    "flags", [TUNE, ("-docc-tune=sequential",), (*TUNE, "-g"), (*TUNE, "-static"), ("-O2",)]
)
def test_the_example(docc, run, flags):
    assert docc(*flags, EXAMPLE, "-o", "waxpby") == 0
    assert run("./waxpby").stdout == TOTAL and is_tuned("waxpby") == (flags != ("-O2",))


def test_objects_and_libraries(docc, run):
    assert docc(*TUNE, "-fPIC", "-c", "sum.c", "main.c") == 0
    assert is_tuned("sum.o") and not is_tuned("main.o")
    subprocess.run(["ar", "rcs", "libsum.a", "sum.o"], check=True)
    assert docc(*TUNE, "main.o", "libsum.a", "-o", "static") == 0
    assert docc(*TUNE, "-shared", "sum.o", "-olibsum.so") == 0
    assert docc("main.o", "./libsum.so", "-o", "shared") == 0
    assert run("./static").stdout == run("./shared").stdout == "5\n"


def test_a_file_without_tuned_loops_is_the_plain_compilers(docc):
    assert docc(*TUNE, "-c", "main.c", "-o", "a.o") == docc("-O2", "-c", "main.c", "-o", "b.o") == 0
    assert Path("a.o").read_bytes() == Path("b.o").read_bytes()


def test_assembly_and_preprocessing(docc, run, capfd):
    assert docc(*TUNE, "-S", "sum.c") == 0 and is_tuned("sum.s")
    assert docc(*TUNE, "sum.s", "main.c") == 0 and run("./a.out").stdout == "5\n"
    assert docc(*TUNE, "-E", "-Dtotal=renamed", "sum.c") == 0 and "double renamed(" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("flags", "file"),
    [((), "sum.d"), (("-o", "out/x.o"), "out/x.d"), (("-MF", "deps", "-MT", "goal"), "deps")],
)
def test_dependency_files(docc, flags, file):
    Path("out").mkdir()
    Path("sizes.h").touch()
    texts = []
    for own in (TUNE, ()):
        assert docc(*own, "-MMD", "-include", "sizes.h", "-c", "sum.c", *flags) == 0
        texts.append(Path(file).read_text())
        Path(file).unlink()
    assert texts[0] == texts[1] and "sizes.h" in texts[0]


def test_response_files_languages_and_odd_names(docc, run):
    Path("my süm.txt").write_text(SUM)
    Path("flags").write_text('-docc-tune=openmp -x c "my süm.txt" main.c -o "the program"')
    assert docc("-Werror", "@flags") == 0 and run("./the program").stdout == "5\n" and is_tuned("the program")
    Path("flags").write_text("@flags")
    assert docc("@flags") == 1


def test_diagnostics_come_once_with_the_status(docc, capfd):
    Path("sum.c").write_text(SUM + "void f(void) { int unused; }")
    assert docc(*TUNE, "-Wall", "-c", "sum.c") == 0 and is_tuned("sum.o")
    assert capfd.readouterr().err.count("warning: unused variable") == 1
    assert docc(*TUNE, "-Wall", "-Werror", "-c", "sum.c") == 1
    assert capfd.readouterr().err.count("error: unused variable") == 1
    assert docc(*TUNE, "missing.c") == 1 and "missing.c" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-docc-tnue=openmp", "Did you mean -docc-tune?"),
        ("-docc-tune=omp", "Did you mean -docc-tune=openmp?"),
        ("-docc-instrument=all", "Did you mean -docc-instrument=ols"),
        ("-docc-func-blacklist=(", "no regular expression"),
        ("-docc-work-dir", "needs a value"),
        ("-docc-option=jam.rows=many", "KEY=NUMBER"),
        ("-docc-option=jam.row=2", "Did you mean jam.rows?"),
    ],
)
def test_bad_flags(docc, capfd, flag, message):
    assert docc(*TUNE, flag, "-c", "sum.c") == 1 and message in capfd.readouterr().err


@pytest.mark.parametrize(
    "flag", ["-docc-noop", "-docc-func-blacklist=to.*", "-fno-associative-math", "-fsanitize=address", "-m32"]
)
def test_flags_that_leave_a_loop_alone(docc, flag):
    assert docc(*TUNE, flag, "-c", "sum.c") == 0 and not is_tuned("sum.o")


def test_a_blacklisted_function_is_not_tuned_in_its_caller(docc):
    Path("sum.c").write_text(f"static {SUM}double twice(int n, double* x) {{ return 2 * total(n, x); }}")
    assert docc(*TUNE, "-docc-func-blacklist=total", "-c", "sum.c") == 0 and not is_tuned("sum.o")


def test_flags_without_effect_warn(docc, capfd):
    assert docc("-docc-lower-invoke", "-docc-lower-invoke", "-c", "sum.c") == 0
    assert capfd.readouterr().err.count("has no effect") == 1


def test_intermediates_can_be_kept(docc):
    assert docc(*TUNE, "-docc-work-dir=kept", "-docc-dump-sdfg", "-c", "sum.c") == 0
    assert {each.suffix for each in Path("kept").rglob("*.*")} >= {".ll", ".c", ".ir"}


def test_a_missing_clang_has_a_remedy(docc, capfd, monkeypatch):
    monkeypatch.delenv("DOCC_CLANG", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("docc._jit.toolchain.compiler._packaged_zig", lambda: None)
    assert docc("-c", "sum.c") == 1 and "docc-ng[cc]" in capfd.readouterr().err


def test_a_fault_in_docc_does_not_stop_a_build(docc, capfd, monkeypatch):
    monkeypatch.setenv("DOCC_STRICT", "0")
    monkeypatch.setattr("docc._cc.lifting.lift", lambda *_: {}["missing"])
    assert docc(*TUNE, "-c", "sum.c") == 0 and not is_tuned("sum.o")
    assert "Please report it" in capfd.readouterr().err
