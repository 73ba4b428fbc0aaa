load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "trace",
    visibility = [
        "//compiler/python/docc/_jit/compile:__pkg__",
        "//compiler/python/docc/_staging/ops:__pkg__",
    ],
    deps = ["//compiler/python/docc"],
)
