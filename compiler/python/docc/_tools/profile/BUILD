load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "profile",
    data = ["ceilings.c"],
    test_deps = [
        "//compiler/python/docc/_tools/explain",
        "//frontends/python:testing",
    ],
    visibility = [
        "//compiler/python/docc/_tools/capture:__pkg__",
        "//compiler/python/docc/_tools/tune:__pkg__",
        "//tools/bench:__pkg__",
    ],
    deps = ["//compiler/python/docc/_tools"],
)
