load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "ops",
    visibility = [
        "//compiler/python/docc/_jit/dispatch:__pkg__",
        "//compiler/python/docc/_staging/ops/layers:__pkg__",
        "//frontends/python/docc/python/_numpy:__pkg__",
    ],
    deps = ["//compiler/python/docc/_staging/trace"],
)
