load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//frontends/c:defs.bzl", "CLANG_ENV")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "comparison",
    srcs = [
        "__init__.py",
        "comparison.py",
    ],
    data = glob(["programs/*"]),
    deps = [
        "//frontends/c/docc/_cc",
        "//tools/bench:init",
    ],
)

py_binary(
    name = "c",
    srcs = ["__main__.py"],
    main = "__main__.py",
    deps = [
        ":comparison",
        "//tools/bench:harness",
    ],
)

pytest_test(
    name = "comparison_test",
    srcs = ["comparison_test.py"],
    env = CLANG_ENV,
    deps = [":comparison"],
)
