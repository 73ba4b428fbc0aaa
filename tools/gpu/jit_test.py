"""The vendor's run-time compiler takes the kernels that the emulator runs. It needs no GPU."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from docc import _core
from docc._jit.devices import jit, kernels
from docc._target.vendors import VENDORS
from docc.gpu._trial import programs, workloads
from docc.python import native
from tools.bench.workloads import WORKLOADS
from tools.bench.workloads.workload import TEST_SIZE

VENDOR = VENDORS[os.environ["TARGET"]]
IS_HIP = VENDOR.target == "rocm"
ARCHITECTURES = ("gfx90a", "gfx942") if IS_HIP else ("sm_80", "sm_90", "sm_100")
ELF_MACHINE = 224 if IS_HIP else 190
MATRIX = programs.arguments("transpose", 50)[0].astype("f")[:, :50].copy()

BENCHMARKS = {
    **{name: (each.function, each.inputs(TEST_SIZE)) for name, each in WORKLOADS.items()},
    **{f"card's {name}": (each.function, (MATRIX, MATRIX + 1)) for name, each in workloads.WORKLOADS.items()},
}
TESTS = {
    f"test's {name}": (each[0], programs.arguments(name, 50)) for name, each in programs.PROGRAMS.items()
}


@pytest.fixture(autouse=True)
def _toolkit(monkeypatch):
    monkeypatch.setenv(VENDOR.arch_variable, ARCHITECTURES[0])
    if IS_HIP:
        monkeypatch.setenv("ROCM_PATH", str(Path(os.environ["HIPRTC"]).resolve().parents[1]))


def source_of(function, arguments, **options):
    return (
        native(function, target=VENDOR.target, **options).compile(*arguments)._variants[0].gpu.kernels.source
    )


def assert_compiles(text, folder, may_spill=False):
    compiler, source = jit.get(VENDOR), folder / "kernels"
    source.write_text(text)
    counts_spills = not may_spill and not IS_HIP

    def build(architecture):
        return compiler.compile(
            str(source), compiler.flags(architecture) + ["--ptxas-options=-v"] * counts_spills
        )

    with ThreadPoolExecutor() as pool:
        for code, log in pool.map(build, ARCHITECTURES[IS_HIP:]):
            assert (code[:4], code[18]) == (b"\x7fELF", ELF_MACHINE)
            if counts_spills:
                assert set(re.findall(r"(\d+) bytes spill", log)) == {"0"}, log


@pytest.mark.parametrize("name", BENCHMARKS | TESTS)
def test_kernels_compile(name, tmp_path):
    text = source_of(*(BENCHMARKS | TESTS)[name], approximate_math="chain" in name)
    assert_compiles(text, tmp_path, may_spill=name in TESTS)


def test_the_portable_operators_compile(tmp_path):
    assert_compiles(_core.portable_source(), tmp_path)


def test_products_on_integers_compile(tmp_path):
    text = source_of(lambda a, b: a @ b, (MATRIX, MATRIX + 1), contraction_precision="ozaki")
    assert "integer_multiply" in text
    assert_compiles(text, tmp_path)


@pytest.mark.skipif(IS_HIP, reason="AMD has nothing like PTX")
def test_a_gpu_that_is_newer_than_the_compiler_gets_ptx():
    made = Path(kernels.build(VENDOR, "newer", source_of(workloads.chain, (MATRIX, MATRIX)), "sm_200"))
    assert re.search(r"^\.target sm_12\d$.*\.entry ", made.read_text(), re.MULTILINE | re.DOTALL)


def test_an_architecture_that_the_compiler_lacks(monkeypatch):
    monkeypatch.setenv(VENDOR.arch_variable, "gfx999" if IS_HIP else "sm_11")
    with pytest.raises(RuntimeError, match=r"gfx999|sm_11"):
        native(workloads.chain, target=VENDOR.target).compile(MATRIX, MATRIX)
