load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "sdfg",
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//frontends/python:__pkg__",
        "//frontends/python/docc/python:__pkg__",
    ],
    deps = ["//frontends/python/docc/python"],
)
