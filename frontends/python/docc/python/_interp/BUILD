load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_interp",
    more_test_deps = {"names_test.py": ["//frontends/python:docc"]},
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//frontends/python/docc/python/_heap:__pkg__",
        "//frontends/python/docc/python/_stdlib:__pkg__",
    ],
    deps = ["//frontends/python/docc/python/_host"],
)
