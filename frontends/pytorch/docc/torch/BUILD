load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "torch",
    visibility = [
        "//:__pkg__",
        "//frontends/pytorch:__pkg__",
    ],
    deps = [
        "//compiler/python/docc/_tools/export",
        "//frontends/pytorch/docc/torch/_aten",
    ],
)
