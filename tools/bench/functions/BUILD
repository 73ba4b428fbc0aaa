load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "library",
    srcs = glob(
        ["*.py"],
        exclude = [
            "__main__.py",
            "*_test.py",
        ],
    ),
    deps = [
        "//frontends/python/docc/python",
        "//tools/bench:harness",
        "//tools/bench:init",
        "//tools/bench:oracle",
    ],
)

py_binary(
    name = "functions",
    srcs = ["__main__.py"],
    main = "__main__.py",
    deps = [
        ":library",
        "//third_party:tqdm",
    ],
)

pytest_test(
    name = "cases_test",
    srcs = ["cases_test.py"],
    deps = [":library"],
)
