"""One description of where code runs."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "target",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/analysis:__pkg__",
        "//compiler/bindings:__pkg__",
        "//compiler/codegen/c:__pkg__",
        "//compiler/codegen/isa:__pkg__",
        "//compiler/passes:__pkg__",
        "//compiler/report:__pkg__",
    ],
    deps = [
        "//compiler/ir",
        "//compiler/runtime/device:abi",
        "//kernels/common:scheme",
    ],
)
