load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_cc",
    data = ["entries.h"],
    imports = ["../.."],
    visibility = [
        "//compiler/python/docc/_cli:__pkg__",
        "//frontends/c:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//compiler/python/docc/_jit/devices",
        "//compiler/python/docc/_tools/capture",
        "//compiler/python/docc/_tools/export",
        "//compiler/python/docc/_tools/tune",
    ],
)
