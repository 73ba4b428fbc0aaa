load("//frontends/c:defs.bzl", "CLANG_ENV")
load("//tools:defs.bzl", "pytest_test")

[
    pytest_test(
        name = path.removesuffix(".py"),
        srcs = [
            "conftest.py",
            path,
        ],
        data = ["//frontends/c/examples:waxpby.c"],
        env = CLANG_ENV,
        deps = ["//frontends/python:docc"],
    )
    for path in glob(["*_test.py"])
]
