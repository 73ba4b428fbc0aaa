from pathlib import Path

import pytest

from docc._target import cpu


def describe(folder):
    return cpu._describe(str(folder / "caches"))


def test_the_host_is_plausible_and_memoized():
    host = cpu.host()
    assert host.level in cpu.LEVELS
    assert min(host[1:]) >= 4096
    assert cpu.host() is host


def test_the_level_is_the_one_that_the_kernel_reports():
    flags = Path("/proc/cpuinfo").read_text().split()
    assert cpu.detected().level == (
        "avx512" if "avx512vl" in flags else "avx2" if "avx2" in flags else "baseline"
    )


def test_a_silent_system_gets_defaults(tmp_path):
    assert describe(tmp_path)[1:] == (32 << 10, 512 << 10, 8 << 20)


def test_only_sensible_data_caches_count(tmp_path):
    caches = ["Data 1 48K", "Instruction 1 64K", "Unified 2 2M", "Unified 3 0K", "Unified 3 unknown"]
    for index, cache in enumerate(caches):
        folder = tmp_path / "caches" / f"index{index}"
        folder.mkdir(parents=True)
        for field, value in zip(("type", "level", "size"), cache.split(), strict=True):
            (folder / field).write_text(value + "\n")
    (tmp_path / "caches" / "uevent").touch()
    assert describe(tmp_path)[1:] == (48 << 10, 2 << 20, 8 << 20)


def test_the_cap_is_read_at_each_call(monkeypatch):
    host = cpu.host()
    monkeypatch.setenv("DOCC_CPU_LEVEL", "baseline")
    assert cpu.host() == host._replace(level="baseline")
    monkeypatch.setenv("DOCC_CPU_LEVEL", "")
    assert cpu.host() == host


@pytest.mark.parametrize("level", ["avx512", "sse9"])
def test_a_level_that_the_cpu_lacks_is_refused(monkeypatch, level):
    monkeypatch.setattr(cpu, "detected", lambda: cpu.Cpu("avx2", 1, 2, 3))
    monkeypatch.setenv("DOCC_CPU_LEVEL", level)
    with pytest.raises(ValueError, match=r"DOCC_CPU_LEVEL.*one of: baseline, avx2$"):
        cpu.host()
