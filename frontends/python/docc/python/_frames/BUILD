load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_frames",
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python/docc/python/_host:__pkg__"],
    deps = ["//frontends/python/docc/python/_numpy"],
)
