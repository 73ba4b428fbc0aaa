load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "toolchain",
    visibility = [
        "//compiler/python/docc/_jit/compile:__pkg__",
        "//compiler/python/docc/_jit/devices:__pkg__",
    ],
    deps = ["//compiler/python/docc/_target"],
)
