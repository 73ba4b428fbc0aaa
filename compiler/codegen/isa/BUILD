"""The instruction tables: one file for each family of CPUs."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "isa",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/codegen/c:__pkg__"],
    deps = ["//compiler/ir"],
)

cc_test(
    name = "isa_test",
    size = "small",
    srcs = ["isa_test.cc"],
    deps = [
        ":isa",
        "//compiler/ir",
        "//compiler/target",
        "//third_party:gtest_main",
    ],
)
