load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/bindings:__pkg__"],
    deps = [
        "//compiler/analysis",
        "//compiler/ir",
        "//compiler/symbolic",
        "//compiler/target",
    ],
)
