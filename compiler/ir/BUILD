load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "ir",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler:__subpackages__"],
    deps = ["//compiler/runtime/core:abi"],
)

cc_test(
    name = "ir_test",
    size = "small",
    srcs = ["ir_test.cc"],
    deps = [
        ":ir",
        "//third_party:gtest_main",
    ],
)
