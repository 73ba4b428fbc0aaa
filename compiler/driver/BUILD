"""The compiler without a frontend, and the command docc-opt."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

cc_library(
    name = "driver",
    srcs = ["driver.cc"],
    hdrs = ["driver.h"],
    visibility = ["//compiler/bindings:__pkg__"],
    deps = [
        "//compiler/codegen",
        "//compiler/codegen/c",
        "//compiler/ir",
        "//compiler/passes",
        "//compiler/passes:cpu",
        "//compiler/passes:options",
    ],
)

cc_library(
    name = "opt",
    srcs = ["opt.cc"],
    hdrs = ["opt.h"],
    deps = [
        ":driver",
        "//compiler/ir",
        "//compiler/passes",
        "//compiler/passes:options",
        "//compiler/symbolic",
    ],
)

cc_binary(
    name = "docc-opt",
    srcs = ["main.cc"],
    deps = [
        ":opt",
        "//compiler/ir",
    ],
)

cc_test(
    name = "opt_test",
    size = "small",
    srcs = ["opt_test.cc"],
    deps = [
        ":opt",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "golden_test",
    size = "small",
    srcs = ["golden_test.cc"],
    data = glob(["golden/*"]),
    deps = [
        ":opt",
        "//compiler/ir",
        "//third_party:gtest",
    ],
)
