load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "explain",
    data = ["page.css"],
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_cli:__pkg__",
        "//compiler/python/docc/_jit/compile:__pkg__",
        "//compiler/python/docc/_tools/export:__pkg__",
        "//compiler/python/docc/_tools/profile:__pkg__",
        "//compiler/python/docc/_tools/tune:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/_jit/dispatch",
        "//compiler/python/docc/_tools",
    ],
)
