load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "selection",
    srcs = [
        "__init__.py",
        "selection.py",
    ],
    deps = ["//tools:source_tree"],
)

pytest_test(
    name = "selection_test",
    size = "small",
    srcs = ["selection_test.py"],
    deps = [":selection"],
)

pytest_test(
    name = "layout_test",
    size = "small",
    srcs = ["layout_test.py"],
    deps = ["//:sources"],
)
