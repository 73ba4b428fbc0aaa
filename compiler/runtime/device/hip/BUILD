"""AMD's GPUs."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "hip",
    srcs = ["hip.cc"],
    visibility = ["//compiler/runtime/device/vendors:__pkg__"],
    deps = [
        "//compiler/runtime/device/driver",
        "//compiler/runtime/os",
    ],
)
