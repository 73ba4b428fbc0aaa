load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "capture",
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_cli:__pkg__",
        "//frontends/c/docc/_cc:__pkg__",
        "//frontends/pytorch/tests:__pkg__",
    ],
    deps = ["//compiler/python/docc/_tools/profile"],
)
