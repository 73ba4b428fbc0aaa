load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "passes",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/bindings:__pkg__"],
    deps = [
        "//compiler/analysis",
        "//compiler/ir",
        "//compiler/symbolic",
        "//compiler/transforms",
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
