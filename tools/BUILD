load("@rules_python//python:defs.bzl", "py_library")
load(":defs.bzl", "pytest_test")
load(":flags.bzl", "choice_flag")

package(default_visibility = ["//visibility:public"])

choice_flag(
    name = "backend",
    settings = {
        "cpu": "cpu",
        "cuda": "cuda",
        "rocm": "rocm",
    },
)

choice_flag(
    name = "sanitizer",
    settings = {
        "none": "no_sanitizer",
        "address": "asan",
    },
)

# The Python that extensions and the wheel are built for. Tests and tools always run on the default.
choice_flag(
    name = "python",
    settings = {
        "3.11": "python3.11",
        "3.12": "python3.12",
        "3.13": "python3.13",
    },
)

py_library(
    name = "init",
    srcs = ["__init__.py"],
    visibility = [":__subpackages__"],
)

py_library(
    name = "source_tree",
    srcs = ["source_tree.py"],
    visibility = [":__subpackages__"],
    deps = [":init"],
)

pytest_test(
    name = "source_tree_test",
    size = "small",
    srcs = ["source_tree_test.py"],
    deps = [":source_tree"],
)
