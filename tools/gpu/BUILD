"""The CUDA rule, and a test of each GPU toolchain."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:defs.bzl", "REQUIRES_CUDA", "REQUIRES_ROCM", "cuda_library", "pytest_test")

cuda_library(
    name = "axpy",
    testonly = True,
    src = "axpy.cu",
    architectures = ["90"],
    alwayslink = True,
)

cc_binary(
    name = "axpy.so",
    testonly = True,
    linkshared = True,
    deps = [":axpy"],
)

pytest_test(
    name = "cuda_test",
    size = "small",
    srcs = ["cuda_test.py"],
    data = [
        ":axpy.so",
        "//third_party:cuobjdump",
    ],
    env = {
        "CUOBJDUMP": "$(rootpath //third_party:cuobjdump)",
        "LIBRARY": "$(rootpath :axpy.so)",
    },
    target_compatible_with = REQUIRES_CUDA,
)

pytest_test(
    name = "rocm_test",
    size = "small",
    srcs = ["rocm_test.py"],
    data = ["//third_party:hiprtc"],
    env = {"HIPRTC": "$(rootpath //third_party:hiprtc)"},
    target_compatible_with = REQUIRES_ROCM,
)
