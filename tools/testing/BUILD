load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

exports_files(["pytest_main.py"])

py_library(
    name = "bazel_plugin",
    srcs = ["bazel_plugin.py"],
    data = ["//:pyproject.toml"],
    visibility = ["//visibility:public"],
    deps = [
        "//third_party:pytest",
        "//tools:init",
    ],
)

pytest_test(
    name = "runner_test",
    size = "small",
    srcs = ["runner_test.py"],
)
