load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "devices",
    more_test_deps = {
        "emulator_test.py": ["//compiler/python/docc/gpu/_trial"],
        "kernels_test.py": ["//compiler/python/docc/gpu/_trial"],
        "vendors_test.py": ["//compiler/python/docc/memory"],
    },
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_jit/dispatch:__pkg__",
        "//compiler/python/docc/gpu:__pkg__",
        "//compiler/python/docc/memory:__pkg__",
        "//frontends/c/docc/_cc:__pkg__",
        "//frontends/python/docc/python/_host:__pkg__",
    ],
    deps = ["//compiler/python/docc/_jit/toolchain"],
)
