load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "tune",
    more_test_deps = {
        "tuning_test.py": [
            "//compiler/python/docc/_tools/explain",
            "//compiler/python/docc/_tools/profile",
        ],
    },
    test_deps = ["//frontends/python:testing"],
    visibility = [
        "//compiler/python/docc/_cli:__pkg__",
        "//frontends/c/docc/_cc:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/_jit/dispatch",
        "//compiler/python/docc/_tools",
    ],
)
