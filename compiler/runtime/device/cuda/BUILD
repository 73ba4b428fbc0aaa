"""NVIDIA's GPUs."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:defs.bzl", "REQUIRES_CUDA")

cc_library(
    name = "cuda",
    srcs = ["cuda.cc"],
    hdrs = ["context_api.h"],
    visibility = ["//compiler/runtime/device/vendors:__pkg__"],
    deps = ["//compiler/runtime/device/driver"],
)

# A target of its own, as libdocc_memory links the one above and must not need the compiler's runtime.
cc_library(
    name = "cutlass",
    srcs = ["cutlass.cc"],
    hdrs = ["cutlass.h"],
    visibility = ["//compiler/bindings:__pkg__"],
    deps = [
        "//compiler/runtime/device",
        "//kernels/cuda:header",
    ],
)

cc_test(
    name = "api_test",
    size = "small",
    srcs = ["api_test.cc"],
    target_compatible_with = REQUIRES_CUDA,
    deps = [
        ":cuda",
        "//compiler/runtime/device/vendors",
        "//third_party:cudart",
        "//third_party:gtest_main",
    ],
)
