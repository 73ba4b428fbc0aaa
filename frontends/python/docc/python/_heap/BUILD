load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_heap",
    more_test_deps = {"remote_test.py": ["//frontends/python:docc"]},
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python/docc/python:__pkg__"],
    deps = ["//frontends/python/docc/python/_interp"],
)
