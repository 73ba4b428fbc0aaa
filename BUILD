load("@rules_python//python:defs.bzl", "py_library")
load("//tools/wheel:defs.bzl", "python_wheel")

exports_files([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "pyproject.toml",
])

py_library(
    name = "sources",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//frontends/python:docc",
        "//frontends/pytorch/docc/pytorch",
        "//kernels/python:sources",
    ],
)

python_wheel(
    name = "wheel",
    import_roots = [
        "compiler/python",
        "frontends/c",
        "frontends/python",
        "frontends/pytorch",
        "kernels/python",
    ],
    library = ":sources",
    # The version's file is among the library's sources.
    metadata = [
        "LICENSE",
        "README.md",
        "//third_party:notices",
    ],
    project = "pyproject.toml",
)

alias(
    name = "sdist",
    actual = "//tools/wheel:sdist",
)
