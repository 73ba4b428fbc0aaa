import pytest

from tools.bench.c.comparison import PROGRAMS, best_times, with_docc


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_workload_agrees_with_clang(name, tmp_path):
    compilers = {"clang": with_docc("none"), "docc": with_docc("openmp")}
    assert best_times(PROGRAMS[name], compilers, tmp_path, 2, 1).keys() == compilers.keys()


def test_a_wrong_result_is_noticed(tmp_path):
    plain, header = with_docc("none"), tmp_path / "wrong.h"
    header.write_text("#include <math.h>\n#define exp exp2\n")
    compilers = {
        "plain": plain,
        "wrong": lambda words, is_cpp: plain([*words, "-include", str(header)], is_cpp),
    }
    with pytest.raises(ValueError, match="under wrong"):
        best_times(PROGRAMS["density"], compilers, tmp_path, 1, 1)
