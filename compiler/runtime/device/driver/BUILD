"""The interface that each GPU vendor's folder implements, and a loaded driver on top of it."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "driver",
    srcs = ["driver.cc"],
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/runtime/device:__subpackages__"],
    deps = [
        "//compiler/runtime/memory:header",
        "//compiler/runtime/os",
    ],
)
