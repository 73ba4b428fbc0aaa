load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_numpy",
    more_test_deps = {
        "ufunc_loops_test.py": ["//compiler/python/docc/_tools/export"],
    },
    test_deps = ["//frontends/python:testing"],
    visibility = ["//frontends/python/docc/python/_frames:__pkg__"],
    deps = ["//compiler/python/docc/_staging/ops"],
)
