"""Compiled functions on the workers of Dask and joblib, which cannot read the source of the client."""

import os
import subprocess
import sys
from pathlib import Path

# Runs each cell as IPython does: in __main__, with source that only this process's linecache has.
NOTEBOOK = """
import linecache, sys

for number, cell in enumerate(sys.argv[1:]):
    name = f"/absent/cell-{number}.py"
    linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
    exec(compile(cell, name, "exec"))
"""

HELPERS = """
import numpy as np
from docc.python import native

SCALE = 3.0

def cube(x):
    return x * x * x

class Offset:
    def of(self, x):
        return x + 1

OFFSET = Offset()
"""

KERNELS = """
@native(target="openmp")
def scaled(block):
    return SCALE * cube(OFFSET.of(block))

@native
def smooth(block):
    result = scaled(block)
    result[1:-1] += block[:-2] + block[2:]
    return result

@native
def beyond(block):
    return block[len(block)]

x = np.linspace(0, 1, 4000)
"""

DASK = """
import traceback
import dask.array as da
from distributed import Client, LocalCluster

cluster = LocalCluster(n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
with cluster, Client(cluster) as client:
    blocks = da.from_array(x, chunks=500)
    np.testing.assert_allclose(blocks.map_blocks(scaled).compute(), scaled.py_func(x))
    found = blocks.map_overlap(smooth, depth=1, boundary="none").compute()
    np.testing.assert_allclose(found, smooth.py_func(x))
    SCALE = 5.0
    np.testing.assert_allclose(blocks.map_blocks(scaled).compute(), 5 * (x + 1) ** 3)
    try:
        client.submit(beyond, x).result()
    except IndexError:
        print(traceback.format_exc())
"""

JOBLIB = """
import joblib

for backend in ("loky", "threading"):
    found = joblib.Parallel(n_jobs=2, backend=backend)(joblib.delayed(smooth)(x * k) for k in range(4))
    np.testing.assert_allclose(found, [smooth.py_func(x * k) for k in range(4)])
"""


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example():
    assert "agree with NumPy" in python(str(Path(__file__).with_name("dask_stencil.py")))


def test_dask_from_a_notebook():
    assert "return block[len(block)]" in python("-c", NOTEBOOK, HELPERS, KERNELS, DASK)


def test_joblib_from_a_notebook():
    python("-c", NOTEBOOK, HELPERS, KERNELS, JOBLIB)
