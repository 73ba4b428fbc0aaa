load("@rules_python//python:defs.bzl", "py_binary")
load("//tools:defs.bzl", "pytest_test")

py_binary(
    name = "numpy_page",
    srcs = [
        "__init__.py",
        "numpy_page.py",
    ],
    deps = [
        "//frontends/python:docc",
        "//third_party:numpy",
        "//tools:init",
    ],
)

pytest_test(
    name = "numpy_page_test",
    size = "small",
    srcs = ["numpy_page_test.py"],
    data = ["//docs:numpy.md"],
    deps = [":numpy_page"],
)
