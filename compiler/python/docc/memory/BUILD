load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "memory",
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_jit/devices:__pkg__",
        "//compiler/python/docc/gpu/_trial:__pkg__",
        "//compiler/python/docc/memory/_compare:__pkg__",
    ],
    deps = ["//compiler/python/docc/_jit/devices"],
)
