load("@rules_python//python:defs.bzl", "py_binary")
load("//tools:defs.bzl", "pytest_test")

py_binary(
    name = "numpy_page",
    srcs = [
        "__init__.py",
        "numpy_page.py",
    ],
    deps = [
        "//frontends/python/docc/python",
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

py_binary(
    name = "interface",
    srcs = [
        "__init__.py",
        "interface.py",
    ],
    deps = [
        "//:sources",
        "//frontends/pytorch",
        "//tools:init",
    ],
)

pytest_test(
    name = "interface_test",
    size = "small",
    srcs = ["interface_test.py"],
    data = ["interface.txt"],
    deps = [":interface"],
)

pytest_test(
    name = "examples_test",
    srcs = ["examples_test.py"],
    data = [
        "//:CHANGELOG.md",
        "//:README.md",
        "//docs",
    ],
    # The locked PyTorch has LLVM's OpenMP, whose threads would spin beside ours.
    env = {"OMP_WAIT_POLICY": "passive"},
    deps = [
        "//:sources",
        "//frontends/pytorch",
        "//third_party:matplotlib",
    ],
)
