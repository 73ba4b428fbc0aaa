"""The locked hiprtc makes machine code for gfx90a with no GPU."""

import ctypes
import os
import struct
from pathlib import Path

HIPRTC = ctypes.CDLL(str(Path(os.environ["HIPRTC"]).resolve()))
EM_AMDGPU = 224
EF_AMDGPU_MACH_GFX90A = 0x3F

# sinf comes from the device libraries.
SOURCE = b'extern "C" __global__ void sine(float* x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }'


def fetch(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    assert HIPRTC[f"hiprtcGet{what}Size"](program, ctypes.byref(size)) == 0
    buffer = ctypes.create_string_buffer(size.value)
    assert HIPRTC[f"hiprtcGet{what}"](program, buffer) == 0
    return buffer.raw


def test_kernel_compiles_for_gfx90a() -> None:
    program = ctypes.c_void_p()
    assert HIPRTC.hiprtcCreateProgram(ctypes.byref(program), SOURCE, b"sine.hip", 0, None, None) == 0
    options = (ctypes.c_char_p * 1)(b"--offload-arch=gfx90a")
    assert HIPRTC.hiprtcCompileProgram(program, len(options), options) == 0, fetch(program, "ProgramLog")
    code = fetch(program, "Code")
    assert HIPRTC.hiprtcDestroyProgram(ctypes.byref(program)) == 0

    magic, machine, flags = struct.unpack_from("<4s14xH28xI", code)
    assert (magic, machine, flags & 0xFF) == (b"\x7fELF", EM_AMDGPU, EF_AMDGPU_MACH_GFX90A)
    assert b"sine.kd" in code  # The kernel's descriptor.
