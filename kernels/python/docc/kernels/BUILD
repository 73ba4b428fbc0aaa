load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "kernels",
    visibility = ["//kernels/python/docc/kernels/_trial:__pkg__"],
    deps = ["//compiler/python/docc/_jit/dispatch"],
)
