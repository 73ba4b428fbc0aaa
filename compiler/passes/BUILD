load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    visibility = [
        ":__subpackages__",
        "//compiler/bindings:__pkg__",
        "//compiler/driver:__pkg__",
    ],
    deps = [
        "//compiler/ir",
        "//compiler/symbolic",
        "//compiler/target",
    ],
)

cc_library(
    name = "passes",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/driver:__pkg__",
    ],
    deps = [
        ":options",
        "//compiler/ir",
        "//compiler/passes/cpu",
        "//compiler/passes/gpu",
        "//compiler/passes/library",
        "//compiler/passes/loops",
        "//compiler/passes/simplify",
        "//compiler/symbolic",
    ],
)

cc_test(
    name = "passes_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":passes",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)
