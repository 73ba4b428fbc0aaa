load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/ir:__pkg__",
        "//compiler/runtime:__subpackages__",
    ],
)

cc_library(
    name = "lifetimes",
    srcs = ["lifetimes.cc"],
    hdrs = ["lifetimes.h"],
    visibility = ["//compiler/runtime:__subpackages__"],
)

cc_library(
    name = "core",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "lifetimes.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "abi.h",
            "lifetimes.h",
        ],
    ),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/runtime:__subpackages__",
    ],
    deps = [
        ":abi",
        ":lifetimes",
        "//compiler/runtime/os",
        "//kernels/cpu:gemm",
        "//kernels/cpu/integer",
    ],
)

cc_test(
    name = "core_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":core",
        "//third_party:gtest_main",
    ],
)
