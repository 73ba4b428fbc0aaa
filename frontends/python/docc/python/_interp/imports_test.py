import sys
import types

import pytest

from docc.python import native
from docc_testing import agree, natively


def test_a_module_that_is_loaded_is_found_at_each_call(monkeypatch):
    def scaled(n):
        import heapq
        from collections import deque as queue

        import settings_of_a_test.inner
        from settings_of_a_test import SCALE

        items = [-k for k in range(n)]
        heapq.heapify(items)
        return queue(items)[0] * SCALE + settings_of_a_test.inner.SHIFT

    for scale in (2.0, 3.0):
        package, inner = types.ModuleType("settings_of_a_test"), types.ModuleType("settings_of_a_test.inner")
        package.SCALE, package.inner, inner.SHIFT = scale, inner, 1
        for module in (package, inner):
            monkeypatch.setitem(sys.modules, module.__name__, module)
        natively(scaled, 30)


def test_compiling_imports_nothing(tmp_path, monkeypatch):
    def first(n):
        import module_of_a_test

        return module_of_a_test.VALUE + n

    (tmp_path / "module_of_a_test.py").write_text("VALUE = 4")
    monkeypatch.syspath_prepend(tmp_path)
    compiled = native(first).compile(1)
    assert "module_of_a_test" not in sys.modules
    with pytest.warns(UserWarning, match="has not been imported yet"):
        assert compiled(1) == 5
    del sys.modules["module_of_a_test"]


def test_a_missing_name():
    def missing():
        from heapq import nothing

        return nothing

    agree(missing, raises=ImportError, may_run_in_python=True)


def test_a_fallback_for_a_name_that_a_library_lacks():
    def root(x):
        try:
            from math import no_such_root as function
        except ImportError:
            from math import sqrt as function
        return function(x)

    agree(root, 4.0)
