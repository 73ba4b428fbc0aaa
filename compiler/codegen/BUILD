load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "codegen",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/driver:__pkg__",
    ],
    deps = [
        "//compiler/analysis",
        "//compiler/codegen/c",
        "//compiler/codegen/gpu",
        "//compiler/ir",
    ],
)
