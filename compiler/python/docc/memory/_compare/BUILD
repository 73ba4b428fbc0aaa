load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_compare",
    visibility = [
        "//frontends/python:__pkg__",
        "//frontends/pytorch/tests:__pkg__",
        "//tools/bench/memory:__pkg__",
    ],
    deps = ["//compiler/python/docc/memory"],
)
