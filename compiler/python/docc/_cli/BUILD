load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_cli",
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python:__pkg__"],
    deps = [
        "//compiler/python/docc/_tools/capture",
        "//compiler/python/docc/_tools/explain",
        "//compiler/python/docc/_tools/tune",
        "//frontends/c/docc/_cc",
    ],
)
