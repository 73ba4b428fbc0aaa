load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_split",
    visibility = ["//frontends/python/docc/python:__pkg__"],
    deps = ["//frontends/python/docc/python/_stdlib"],
)
