load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "symbolic",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/analysis:__pkg__",
        "//compiler/bindings:__pkg__",
        "//compiler/passes:__pkg__",
        "//compiler/transforms:__pkg__",
    ],
    deps = ["//compiler/ir"],
)
