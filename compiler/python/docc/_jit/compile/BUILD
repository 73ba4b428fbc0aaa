load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "compile",
    more_test_deps = {
        "debug_lines_test.py": ["//compiler/python/docc/_tools/explain"],
    },
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_jit/dispatch:__pkg__",
        "//compiler/python/docc/_tools:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/_jit/toolchain",
        "//compiler/python/docc/_staging/trace",
    ],
)
