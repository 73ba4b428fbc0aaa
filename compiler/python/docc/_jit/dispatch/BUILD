load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "dispatch",
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_tools/explain:__pkg__",
        "//compiler/python/docc/_tools/tune:__pkg__",
        "//frontends/python/docc/python:__pkg__",
        "//kernels/python/docc/kernels:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/_jit/compile",
        "//compiler/python/docc/_jit/devices",
        "//compiler/python/docc/_staging/ops",
    ],
)
