load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = [
        ":__subpackages__",
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__pkg__",
    ],
)

cc_library(
    name = "lifetimes",
    srcs = ["lifetimes.cc"],
    hdrs = ["lifetimes.h"],
    visibility = [":__subpackages__"],
)

cc_library(
    name = "runtime",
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
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    visibility = [
        ":__subpackages__",
        "//compiler/bindings:__pkg__",
    ],
    deps = [
        ":abi",
        ":lifetimes",
        "//kernels/cpu:gemm",
        "//kernels/cpu/integer",
    ],
)

cc_test(
    name = "runtime_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":runtime",
        "//third_party:gtest_main",
    ],
)
