"""A library that stands in for the CUDA and HIP drivers, and runs kernels on the CPU."""

load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files(["exports.lds"])

cc_library(
    name = "emulator",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    visibility = ["//compiler/python/docc:__pkg__"],
    alwayslink = True,
)
