load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "gpu",
    visibility = [
        "//compiler/python/docc/gpu/_trial:__pkg__",
        "//frontends/python:__pkg__",
    ],
    deps = ["//compiler/python/docc/_jit/devices"],
)
