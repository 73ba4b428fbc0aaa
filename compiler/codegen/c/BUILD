load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "c",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/driver:__pkg__",
    ],
    deps = [
        "//compiler/analysis",
        "//compiler/codegen/isa",
        "//compiler/ir",
        "//compiler/runtime/core:abi",
        "//compiler/symbolic",
        "//compiler/target",
        "//compiler/transforms",
        "//kernels/common",
    ],
)
