load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_host",
    more_test_deps = {
        "numba_calls_test.py": ["//third_party:numba"],
    },
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python/docc/python/_interp:__pkg__"],
    deps = [
        "//compiler/python/docc/_jit/devices",
        "//frontends/python/docc/python/_frames",
    ],
)
