import pytest

from tools.bench.c.comparison import PROGRAMS, best_times, with_docc


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_workload_agrees_with_clang(name, tmp_path):
    compilers = {"clang": with_docc("none"), "docc": with_docc("openmp")}
    assert best_times(PROGRAMS[name], compilers, tmp_path, 2, 1).keys() == compilers.keys()


def test_a_wrong_result_is_noticed(tmp_path):
    plain = with_docc("none")
    compilers = {"plain": plain, "wrong": lambda words, is_cpp: plain([*words, "-Dexp=exp2"], is_cpp)}
    with pytest.raises(ValueError, match="under wrong"):
        best_times(PROGRAMS["density"], compilers, tmp_path, 1, 1)
