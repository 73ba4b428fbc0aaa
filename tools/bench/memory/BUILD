load("@rules_cc//cc:defs.bzl", "cc_binary")
load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "traces",
    srcs = [
        "__init__.py",
        "measure.py",
        "traces.py",
    ],
    deps = [
        "//compiler/python/docc/memory/_compare",
        "//frontends/pytorch",
        "//third_party:matplotlib",
        "//tools/bench:init",
    ],
)

py_binary(
    name = "memory",
    srcs = ["__main__.py"],
    main = "__main__.py",
    deps = [":traces"],
)

cc_binary(
    name = "pairs",
    srcs = [
        "pairs.cc",
        "//compiler/runtime/memory:library",
    ],
    deps = ["//compiler/runtime/memory:header"],
)

pytest_test(
    name = "traces_test",
    srcs = ["traces_test.py"],
    deps = [":traces"],
)
