load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "gpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__pkg__",
    ],
    deps = [
        "//compiler/analysis",
        "//compiler/codegen/c",
        "//compiler/ir",
        "//compiler/runtime/device:abi",
        "//compiler/symbolic",
        "//compiler/transforms",
        "//kernels/portable:sources",
    ],
)
