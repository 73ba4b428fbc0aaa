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
    deps = [
        ":axpy",
        "//third_party:cudart",
    ],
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

JIT_TEST_DEPS = [
    "//compiler/python/docc/gpu/_trial",
    "//tools/bench/workloads",
]

pytest_test(
    name = "nvrtc_test",
    size = "large",
    srcs = ["jit_test.py"],
    env = {"TARGET": "cuda"},
    target_compatible_with = REQUIRES_CUDA,
    deps = JIT_TEST_DEPS + ["//third_party:nvidia-cuda-nvrtc"],
)

pytest_test(
    name = "hiprtc_test",
    size = "large",
    srcs = ["jit_test.py"],
    data = ["//third_party:hiprtc"],
    env = {
        "HIPRTC": "$(rootpath //third_party:hiprtc)",
        "TARGET": "rocm",
    },
    shard_count = 2,
    target_compatible_with = REQUIRES_ROCM,
    deps = JIT_TEST_DEPS,
)
