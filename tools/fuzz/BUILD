load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_binary(
    name = "fuzz",
    testonly = True,
    srcs = ["__main__.py"],
    main = "__main__.py",
    deps = [":fuzzer"],
)

py_library(
    name = "fuzzer",
    testonly = True,
    srcs = glob(
        ["*.py"],
        exclude = [
            "*_test.py",
            "__main__.py",
        ],
    ),
    deps = [
        "//frontends/python:docc_testing",
        "//third_party:hypothesis",
        "//tools:init",
    ],
)

[
    pytest_test(
        name = path.removesuffix(".py"),
        srcs = [path],
        deps = [":fuzzer"],
    )
    for path in glob(["*_test.py"])
]
