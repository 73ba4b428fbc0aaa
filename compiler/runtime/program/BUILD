"""What a C or C++ program links, so that it can run its tuned regions without Python."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = ["//compiler/bindings:__pkg__"],
    deps = ["//compiler/runtime/core:abi"],
)

cc_library(
    name = "program",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["abi.h"],
    ),
    visibility = ["//compiler/python/docc/_tools/export:__pkg__"],
    deps = [
        ":abi",
        "//compiler/runtime/core",
        "//compiler/runtime/device",
        "//compiler/runtime/device/vendors",
        "//compiler/runtime/os",
        "//compiler/runtime/standalone",
    ],
    alwayslink = True,
)
