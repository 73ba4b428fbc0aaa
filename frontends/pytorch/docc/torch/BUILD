load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "torch",
    visibility = ["//frontends/pytorch/docc/pytorch:__pkg__"],
    deps = [
        "//compiler/python/docc/_tools/export",
        "//frontends/pytorch/docc/torch/_aten",
    ],
)
