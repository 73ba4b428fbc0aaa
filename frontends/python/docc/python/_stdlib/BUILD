load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_stdlib",
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python/docc/python/_split:__pkg__"],
    deps = ["//frontends/python/docc/python/_interp"],
)
