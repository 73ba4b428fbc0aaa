"""What the host code of the GPU targets calls."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = [
        ":__subpackages__",
        "//compiler/codegen/gpu:__pkg__",
        "//compiler/target:__pkg__",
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
    visibility = [
        ":__subpackages__",
        "//compiler/bindings:__pkg__",
        "//compiler/runtime/program:__pkg__",
    ],
    deps = [
        ":abi",
        "//compiler/runtime/core",
        "//compiler/runtime/device/driver",
        "//compiler/runtime/memory:header",
        "//kernels/common:scheme",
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
