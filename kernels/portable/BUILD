"""Kernels for any GPU, which are compiled at run time, and which the emulator runs."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:defs.bzl", "pytest_test")

cc_library(
    name = "portable",
    hdrs = glob(
        ["*.h"],
        exclude = ["sources.h"],
    ),
    visibility = [
        "//compiler/runtime/device:__pkg__",
        "//kernels/cuda:__pkg__",
    ],
    deps = ["//kernels/common"],
)

cc_library(
    name = "sources",
    srcs = ["sources.cc"],
    hdrs = ["sources.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen/gpu:__pkg__",
    ],
    deps = [":portable"],
)

pytest_test(
    name = "groups_test",
    srcs = ["groups_test.py"],
    data = ["groups.h"],
    deps = [
        "//frontends/python:docc_testing",
        "//kernels/python:sources",
    ],
)
