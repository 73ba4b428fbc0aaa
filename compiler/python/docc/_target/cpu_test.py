import pytest

from docc._target import cpu

AVX2 = "sse2 avx avx2 fma f16c bmi1 bmi2"
AVX512 = AVX2 + " avx512f avx512vl avx512dq avx512bw avx512cd"


def describe(folder):
    return cpu._describe(str(folder / "cpuinfo"), str(folder / "caches"))


def test_the_host_is_plausible_and_memoized():
    host = cpu.host()
    assert host.level in cpu.LEVELS
    assert min(host[1:]) >= 4096
    assert cpu.host() is host


@pytest.mark.parametrize(
    ("flags", "level"),
    [
        ("sse2 avx", "baseline"),
        (AVX2.replace("fma", ""), "baseline"),
        (AVX2, "avx2"),
        (AVX2 + " avx512f avx512cd", "avx2"),
        (AVX512, "avx512"),
    ],
)
def test_a_level_needs_all_of_its_features(tmp_path, flags, level):
    (tmp_path / "cpuinfo").write_text(f"processor\t: 0\nflags\t\t: {flags}\nvmx flags\t: ept\n")
    assert describe(tmp_path).level == level


def test_a_silent_system_gets_defaults(tmp_path):
    assert describe(tmp_path) == ("baseline", 32 << 10, 512 << 10, 8 << 20)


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
