load("//tools:defs.bzl", "python_folder")

# A tool is imported only when it is asked for, so whoever uses one adds that dependency.
python_folder(
    name = "python",
    more_test_deps = {"parts_test.py": ["//frontends/python:docc"]},
    test_deps = [
        "//frontends/python:testing",
        "//frontends/python/docc/sdfg",
    ],
    visibility = [
        "//compiler/python/docc/gpu/_trial:__pkg__",
        "//frontends/python:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//compiler/python/docc/_jit/dispatch",
        "//compiler/python/docc/_tools",
        "//frontends/python/docc/python/_heap",
        "//frontends/python/docc/python/_split",
    ],
)
