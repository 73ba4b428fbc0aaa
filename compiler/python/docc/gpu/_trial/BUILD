load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_trial",
    visibility = [
        "//compiler/python/docc/_jit/devices:__pkg__",
        "//frontends/python:__pkg__",
        "//frontends/pytorch/tests:__pkg__",
        "//kernels/python/docc/kernels/_trial:__pkg__",
        "//tools/gpu:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/gpu",
        "//compiler/python/docc/memory",
        "//frontends/python/docc/python",
    ],
)
