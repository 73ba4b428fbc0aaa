load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "gpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/passes:__pkg__",
    ],
    deps = [
        "//compiler/analysis",
        "//compiler/ir",
        "//compiler/passes:options",
        "//compiler/symbolic",
        "//compiler/transforms",
    ],
)
