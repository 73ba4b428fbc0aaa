load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "bootstrap",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    data = ["//third_party:locks"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//third_party:packaging",
        "//tools:init",
    ],
)

pytest_test(
    name = "bootstrap_test",
    size = "small",
    srcs = glob(["*_test.py"]),
    deps = [":bootstrap"],
)
