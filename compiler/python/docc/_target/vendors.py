"""What differs between the GPU vendors. Each also has a class for its run-time compiler, in `jit.py`."""

import os
import re
from typing import Any, NamedTuple


class Vendor(NamedTuple):
    target: str
    maker: str
    driver: tuple[str, ...]
    """This and the next two are names of a library, one for each release, the newest first."""
    jit: tuple[str, ...]
    blas: tuple[str, ...]
    home_variable: str
    usual_home: str
    package_folders: tuple[str, ...]
    """Where wheels put the libraries, as patterns below site-packages."""
    arch_variable: str
    arch_pattern: str
    example_arch: str
    dlpack_device: int
    dlpack_default_stream: int
    has_array_interface: bool
    """Whether arrays may be exchanged through `__cuda_array_interface__`, besides DLPack."""
    has_cutlass: bool
    is_one_installation: bool
    """Whether the driver is part of the toolkit, of which a process may load only one."""
    macros: tuple[str, ...]
    """Defined for its kernels."""
    driver_remedy: str
    jit_remedy: str

    def named_architecture(self) -> str | None:
        name = os.environ.get(self.arch_variable, "").strip()
        if name and not re.fullmatch(self.arch_pattern, name):
            raise ValueError(
                f"{self.arch_variable}={name!r} is not allowed. Use one such as {self.example_arch}."
            )
        return name or None


def warp_width(architecture: str) -> int:
    """AMD's GPUs up to gfx9, which includes all for data centres, have 64 lanes."""
    return 64 if architecture.startswith("gfx") and not architecture.startswith("gfx1") else 32


VENDORS = {
    "cuda": Vendor(
        target="cuda",
        maker="NVIDIA",
        driver=("libcuda.so.1",),
        jit=("libnvrtc.so.13", "libnvrtc.so.12"),
        blas=("libcublas.so.13", "libcublas.so.12"),
        home_variable="CUDA_HOME",
        usual_home="/usr/local/cuda",
        package_folders=("nvidia/*/lib",),
        arch_variable="DOCC_CUDA_ARCH",
        arch_pattern=r"sm_\d{2,3}[af]?",
        example_arch="sm_90",
        dlpack_device=2,
        dlpack_default_stream=1,
        has_array_interface=True,
        has_cutlass=True,
        is_one_installation=False,
        macros=(),
        driver_remedy="its driver",
        jit_remedy='Run pip install "docc-ng[cuda]"',
    ),
    "rocm": Vendor(
        target="rocm",
        maker="AMD",
        driver=("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"),
        jit=("libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"),
        blas=("libhipblas.so.3", "libhipblas.so.2", "libhipblas.so"),
        home_variable="ROCM_PATH",
        usual_home="/opt/rocm",
        package_folders=("torch/lib", "_rocm_sdk_*/lib"),
        arch_variable="DOCC_ROCM_ARCH",
        arch_pattern=r"gfx[0-9a-f]{3,4}(:\w+[+-])*",
        example_arch="gfx942",
        dlpack_device=10,
        dlpack_default_stream=0,
        has_array_interface=False,
        has_cutlass=False,
        is_one_installation=True,
        macros=("DOCC_HIP",),
        driver_remedy="ROCm 6 or newer (or set ROCM_PATH)",
        jit_remedy="Install ROCm",
    ),
}


def of_torch(torch: Any) -> Vendor:
    """The vendor that PyTorch is built for. It calls the GPUs of either `cuda`."""
    return VENDORS["rocm" if torch.version.hip else "cuda"]


def of_cupy(cupy: Any) -> Vendor:
    return VENDORS["rocm" if cupy.cuda.runtime.is_hip else "cuda"]
