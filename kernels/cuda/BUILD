"""The CUTLASS kernels, their C library and its wheel."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "REQUIRES_CUDA", "cuda_library", "pytest_test", "python_extension")
load("//tools/wheel:defs.bzl", "python_wheel")

INSTANCES = {
    path.removeprefix("instances/").removesuffix(".cu"): path
    for path in glob(["instances/*.cu"])
}

cc_library(
    name = "header",
    hdrs = ["docc_cuda_kernels.h"],
    visibility = ["//compiler/runtime/device/cuda:__pkg__"],
    deps = ["//kernels/common"],
)

cc_library(
    name = "template",
    hdrs = ["kernel.h"],
    target_compatible_with = REQUIRES_CUDA,
    textual_hdrs = [
        "gemm.cuh",
        "types.cuh",
    ],
    deps = [
        ":header",
        "//kernels/portable",
        "//third_party:cutlass",
    ],
)

[
    cuda_library(
        name = name,
        src = path,
        architectures = ["90a" if name.startswith("sm90") else "100f"],
        copts = [
            "--expt-relaxed-constexpr",
            "-Werror=all-warnings",
        ],
        is_heavy = True,
        deps = [":template"],
    )
    for name, path in INSTANCES.items()
]

cc_library(
    name = "kernels",
    srcs = [
        "library.cc",
        "table.cc",
        "table.h",
    ],
    deps = [":template"] + INSTANCES.keys(),
    alwayslink = True,
)

python_extension(
    name = "library",
    out = "docc_cuda_kernels/libdocc_cuda_kernels.so",
    exports = "exports.lds",
    deps = [
        ":kernels",
        "//third_party:cudart",
    ],
)

genrule(
    name = "headers",
    srcs = [
        "docc_cuda_kernels.h",
        "//kernels/common:docc_gemm.h",
    ],
    outs = [
        "docc_cuda_kernels/include/docc_cuda_kernels.h",
        "docc_cuda_kernels/include/docc_gemm.h",
    ],
    cmd = "cp $(SRCS) $(RULEDIR)/docc_cuda_kernels/include",
)

py_library(
    name = "package",
    srcs = ["docc_cuda_kernels/__init__.py"],
    data = [
        ":headers",
        ":library",
    ],
    imports = ["."],
)

python_wheel(
    name = "wheel",
    for_any_python = True,
    import_roots = ["kernels/cuda"],
    library = ":package",
    metadata = [
        "README.md",
        "//:LICENSE",
        "//compiler/python/docc:_version.py",
        "//third_party:cuda_notices",
    ],
    project = "wheel.toml",
)

cc_library(
    name = "recorder",
    testonly = True,
    srcs = ["recorder.cc"],
    target_compatible_with = REQUIRES_CUDA,
    deps = ["//third_party:cuda_headers"],
    alwayslink = True,
)

python_extension(
    name = "recording_library",
    testonly = True,
    out = "librecording.so",
    exports = "exports.lds",
    deps = [
        ":kernels",
        ":recorder",
    ],
)

[
    pytest_test(
        name = name,
        srcs = [name + ".py"],
        data = [
            ":recording_library",
            "//third_party:cuobjdump",
        ] + INSTANCES.values(),
        env = {"CUOBJDUMP": "$(rootpath //third_party:cuobjdump)"},
        target_compatible_with = REQUIRES_CUDA,
        deps = [
            ":package",
            "//frontends/python:docc_testing",
            "//frontends/pytorch",
            "//kernels/python:sources",
        ],
    )
    for name in ("launch_test", "machine_code_test")
]

cc_test(
    name = "scale_layout_test",
    size = "small",
    srcs = ["scale_layout_test.cc"],
    target_compatible_with = REQUIRES_CUDA,
    deps = [
        "//kernels/common",
        "//third_party:cutlass",
        "//third_party:gtest_main",
    ],
)
