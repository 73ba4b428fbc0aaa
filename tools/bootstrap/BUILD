load("@rules_python//python:defs.bzl", "py_library")

py_library(
    name = "bootstrap",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    visibility = ["//tools:__subpackages__"],
    deps = ["//tools:init"],
)
