import os
import shutil
import subprocess
import sys

import docc


def test_a_folder_that_is_shared_with_docc_compiler_is_refused(tmp_path):
    (tmp_path / "docc/compiler").mkdir(parents=True)
    shutil.copyfile(docc.__file__, tmp_path / "docc/__init__.py")
    (tmp_path / "docc/compiler/__init__.py").touch()
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", "import docc.python"], env=environment, capture_output=True, check=False
    )
    assert b"ImportError" in done.stderr and b"pip uninstall docc-compiler docc-ng" in done.stderr
