load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "workloads",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    visibility = [
        "//tools/bench:__subpackages__",
        "//tools/gpu:__pkg__",
    ],
    deps = [
        "//third_party:numpy",
        "//tools/bench:init",
    ],
)

pytest_test(
    name = "workloads_test",
    size = "small",
    srcs = ["workloads_test.py"],
    deps = [
        ":workloads",
        "//tools/bench:oracle",
    ],
)
