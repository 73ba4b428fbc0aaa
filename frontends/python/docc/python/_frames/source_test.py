import importlib
import sys
import zipfile

import pytest

from docc.python import native
from docc_testing import needs_python

TEXT = """\
# é
def size(n):
    return n + len("é")


def refused(n):
    return dir(n), "é"
"""
FILES = {
    "plain": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "latin_1": ("# coding: latin-1\n" + TEXT).encode("latin-1"),
    "form_feed": ("\f\n" + TEXT.replace("\n\n\n", "\n\f\n")).encode(),
    "line_separator": ("# a\u2028b\x85c\n" + TEXT).encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "no_last_newline": TEXT.rstrip().encode(),
}


@pytest.mark.parametrize("place", ["folder", "zip"])
@pytest.mark.parametrize("saved", FILES)
def test_a_module_is_read_as_python_reads_it(tmp_path, monkeypatch, saved, place):
    name = f"saved_{saved}"
    if place == "zip":
        with zipfile.ZipFile(tmp_path / "modules.zip", "w") as archive:
            archive.writestr(f"{name}.py", FILES[saved])
    else:
        (tmp_path / f"{name}.py").write_bytes(FILES[saved])
    monkeypatch.syspath_prepend(tmp_path / "modules.zip" if place == "zip" else tmp_path)
    module = importlib.import_module(name)
    del sys.modules[name]
    assert native(module.size)(2) == 3
    needs_python(r'in refused\n +return dir\(n\), "é"\n', module.refused, 2)
