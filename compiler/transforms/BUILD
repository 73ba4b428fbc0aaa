load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "transforms",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/passes:__pkg__"],
    deps = [
        "//compiler/analysis",
        "//compiler/ir",
        "//compiler/symbolic",
    ],
)
