load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_tools",
    visibility = [
        "//compiler/python/docc/_tools/explain:__pkg__",
        "//compiler/python/docc/_tools/profile:__pkg__",
        "//compiler/python/docc/_tools/tune:__pkg__",
        "//frontends/python/docc/python:__pkg__",
    ],
    deps = ["//compiler/python/docc/_jit/compile"],
)
