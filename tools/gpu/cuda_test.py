"""The locked nvcc makes machine code for sm_90, in a library that loads with no GPU."""

import ctypes
import os
import subprocess
from pathlib import Path

LIBRARY = Path(os.environ["LIBRARY"]).resolve()
CUOBJDUMP = Path(os.environ["CUOBJDUMP"]).resolve()


def test_library_holds_the_kernel_for_sm_90() -> None:
    environment = {**os.environ, "NVDISASM_PATH": str(CUOBJDUMP.parent)}
    listing = subprocess.check_output([CUOBJDUMP, "--dump-sass", LIBRARY], env=environment, text=True)
    assert "code for sm_90" in listing
    assert "Axpy" in listing
    assert "FMUL" in listing or "FFMA" in listing


def test_host_code_reaches_the_cuda_runtime() -> None:
    error_name = ctypes.CDLL(str(LIBRARY)).ErrorName
    error_name.restype = ctypes.c_char_p
    assert error_name(2) == b"cudaErrorMemoryAllocation"
