"""What the host code of the GPU targets calls."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:defs.bzl", "REQUIRES_CUDA")

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = [
        ":__subpackages__",
        "//compiler/codegen/gpu:__pkg__",
    ],
    deps = ["//compiler/runtime/core:abi"],
)

cc_library(
    name = "device",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["abi.h"],
    ),
    visibility = ["//compiler/bindings:__pkg__"],
    deps = [
        ":abi",
        "//compiler/runtime/core",
        "//compiler/runtime/device/driver",
        "//compiler/runtime/memory:header",
        "//kernels/common:scheme",
        "//kernels/cuda:header",
        "//kernels/portable",
    ],
)

cc_test(
    name = "geometry_test",
    size = "small",
    srcs = ["geometry_test.cc"],
    deps = [
        ":device",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "api_test",
    size = "small",
    srcs = ["api_test.cc"],
    target_compatible_with = REQUIRES_CUDA,
    deps = [
        "//compiler/runtime/device/driver",
        "//compiler/runtime/memory:pool",
        "//third_party:cudart",
        "//third_party:gtest_main",
    ],
)
