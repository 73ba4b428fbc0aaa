"""The operating system and the processor. A port adds its own linux*.cc or x86.cc, and selects it here."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "os",
    srcs = [
        "linux.cc",
        "linux_cores.cc",
        "linux_events.cc",
        "linux_files.cc",
        "x86.cc",
    ],
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/runtime:__subpackages__",
    ],
    deps = ["//kernels/cpu:kernel_set"],
)

cc_test(
    name = "os_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":os",
        "//third_party:gtest_main",
    ],
)
