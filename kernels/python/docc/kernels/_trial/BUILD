load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_trial",
    visibility = ["//kernels/python:__pkg__"],
    deps = [
        "//compiler/python/docc/gpu/_trial",
        "//kernels/python/docc/kernels",
    ],
)
