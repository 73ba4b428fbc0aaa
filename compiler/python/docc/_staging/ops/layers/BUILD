load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "layers",
    visibility = ["//frontends/pytorch/docc/torch/_aten:__pkg__"],
    deps = [
        "//compiler/python/docc/_staging/ops",
        "//compiler/python/docc/_target",
    ],
)
