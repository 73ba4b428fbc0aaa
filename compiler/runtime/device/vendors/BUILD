load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "vendors",
    hdrs = ["vendors.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/runtime/device/cuda:__pkg__",
        "//compiler/runtime/memory:__pkg__",
        "//compiler/runtime/program:__pkg__",
    ],
    deps = [
        "//compiler/runtime/device/cuda",
        "//compiler/runtime/device/hip",
    ],
)
