load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_target",
    visibility = [
        "//compiler/python/docc/_jit/toolchain:__pkg__",
        "//compiler/python/docc/_staging/ops/layers:__pkg__",
    ],
    deps = ["//compiler/python/docc"],
)
