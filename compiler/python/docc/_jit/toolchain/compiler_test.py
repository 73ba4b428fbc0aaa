import ctypes
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docc._jit.toolchain import _invoke, cache, compiler
from docc._jit.toolchain.errors import ToolchainError
from docc._target import cpu

on_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the levels are x86's")

# Valid as C only; calls into libm, libc and the compiler's helpers; and reuses a name from libc.
KERNEL = """
double tanh(double);
__attribute__((noinline)) int getpid(void) { static volatile int value = -7; return value; }
int own_function(void) { return getpid(); }
double from_libm(double new) { return tanh(new); }
double unfused(double a, double b, double c) { return a * b + c; }
long wide(long a, long b) { return ((__int128)a << 64) / ((__int128)b << 64 | 1); }
double squared(double x) { _Complex double z = __builtin_complex(x, 1.0); return __real__(z * z); }
void copy(void *to, void *from, long n) { __builtin_memcpy(to, from, n); }
int level(void) {
#if __AVX512F__ && __AVX512VL__ && __AVX512DQ__ && __AVX512BW__ && __AVX512CD__
    return 2;
#elif __AVX2__ && __FMA__ && __F16C__ && __BMI2__
    return 1;
#elif __AVX__
    return -1;
#endif
    return 0;
}
"""


@pytest.fixture(params=["gcc", "g++", "clang", "clang++", "ziglang"])
def driver(request, monkeypatch):
    name = request.param
    if name == "ziglang":
        if not importlib.util.find_spec(name):
            pytest.skip("ziglang is not installed")
        name = shlex.join([sys.executable, "-m", "ziglang", "cc"])
    elif name != "gcc" and not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", name)


@pytest.fixture
def programs(monkeypatch, tmp_path):
    """An empty folder that is all of PATH."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def build(text):
    return cache.library("kernel", text, lambda: text)


def call(function, *arguments):
    function.restype = ctypes.c_double
    return function(*map(ctypes.c_double, arguments))


def assembly(text, level, folder):
    (folder / "k.c").write_text(text)
    backend = compiler.find()
    command = backend.command_line(level, str(folder / "k.c"), str(folder / "k.s"))
    environment = _invoke._environment(backend, str(folder), str(folder))
    subprocess.run([*command, "-S"], env=environment, check=True)
    return (folder / "k.s").read_text()


def test_every_driver_builds_c_that_runs(driver):
    entry = build(KERNEL)
    kernel = ctypes.CDLL(entry.library)
    assert call(kernel.from_libm, 0.5) == pytest.approx(0.46211715726)
    assert call(kernel.unfused, 1 + 2**-30, 1 - 2**-30, -1) == 0
    assert call(kernel.squared, 3) == 8
    assert kernel.wide(ctypes.c_long(43), ctypes.c_long(6)) == 7
    assert kernel.own_function() == -7
    assert cpu.LEVELS[kernel.level()] == cpu.host().level
    content = Path(entry.library).read_bytes()
    assert b"libm.so" in content
    assert b"c++.so" not in content


@on_x86
@pytest.mark.parametrize(("level", "widest"), [("baseline", "xmm"), ("avx2", "ymm"), ("avx512", "zmm")])
def test_the_level_sets_the_vector_width(driver, tmp_path, level, widest):
    text = "typedef float v __attribute__((vector_size(64))); void f(v *a, v *b) { *a += *b; }"
    code = assembly(text, level, tmp_path)
    assert max(name for name in ("xmm", "ymm", "zmm") if f"%{name}" in code) == widest


@on_x86
def test_straight_code_is_vectorized_and_loops_are_not(driver, tmp_path):
    function = "void f(float *restrict a, float *restrict b) { %s }"
    straight = function % " ".join(f"a[{i}] += b[{i}];" for i in range(4))
    assert "addps" in assembly(straight, "avx2", tmp_path)
    loop = function % "for (long i = 0; i < 4096; i++) a[i] += b[i];"
    assert "addps" not in assembly(loop, "avx2", tmp_path)


def test_the_order_of_preference(programs, script):
    names = ["clang++-21", "clang", "clang-22", "clang++-18", "clang-9", "gcc", "cc"]
    for name in [*names, "clang-format", "clang-tidy-30"]:
        script(programs / name)
    for name in names:
        assert compiler.find().command == (str(programs / name),)
        (programs / name).chmod(0o644)


def test_the_ziglang_package_comes_last(programs, script, monkeypatch, tmp_path):
    zig = script(tmp_path / "ziglang" / "zig")
    (tmp_path / "ziglang" / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert compiler.find().command == (zig, "cc")
    assert compiler.find().is_zig
    cc = script(programs / "cc")
    assert compiler.find().command == (cc,)


def test_without_a_compiler_the_error_says_how_to_get_one(programs, monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(ToolchainError, match=r"(?s)apt install gcc.*docc-ng\[cc\]"):
        compiler.find()


@pytest.mark.parametrize("name", ["no-such-cc", "/no/such/cc -O1", "/", "'gcc", "''"])
def test_a_named_compiler_must_exist(monkeypatch, name):
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", name)
    with pytest.raises(ToolchainError, match="DOCC_BACKEND_COMPILER"):
        compiler.find()


def test_a_named_compiler_may_have_spaces_and_arguments(monkeypatch, script, tmp_path):
    path = script(tmp_path / "my tools" / "cc", 'exec gcc "$@"')
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", path)
    assert compiler.find().command == (path,)
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", f"'{path}' '-DVALUE=40 + 2'")
    assert ctypes.CDLL(build("int f(void) { return VALUE; }").library).f() == 42


def test_the_identity_follows_the_binary_behind_a_launcher_and_a_link(programs, script, monkeypatch):
    script(programs / "launcher")
    (programs / "cc").symlink_to(script(programs / "real"))
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", "launcher cc")
    before = compiler.find().identity
    assert compiler.find().identity == before
    script(programs / "real", "# upgraded")
    assert compiler.find().identity != before


def test_a_failure_shows_the_output_and_keeps_the_source(monkeypatch):
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", "gcc")
    text = "int f(void) { return undeclared_name; }"
    with pytest.raises(ToolchainError, match="undeclared_name") as caught:
        build(text)
    source = Path(cache.dump_folder("kernel", text), "kernel.c")
    assert f"kept in {source}" in str(caught.value)
    assert source.read_text() == text


@pytest.mark.parametrize(
    ("body", "message"),
    [("exit 0", "wrote no library"), ("kill -9 $$", "signal 9"), (r"printf '\377'; exit 3", "status 3")],
)
def test_odd_failures_are_explained(monkeypatch, script, tmp_path, body, message):
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", script(tmp_path / "cc", body))
    with pytest.raises(ToolchainError, match=message):
        build("")


def test_a_compiler_that_cannot_start(monkeypatch, tmp_path):
    (tmp_path / "cc").touch(0o755)
    monkeypatch.setenv("DOCC_BACKEND_COMPILER", str(tmp_path / "cc"))
    with pytest.raises(ToolchainError, match="cannot be started"):
        build("")
