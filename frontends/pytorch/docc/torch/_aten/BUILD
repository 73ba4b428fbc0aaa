load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "_aten",
    visibility = ["//frontends/pytorch/docc/torch:__pkg__"],
    deps = ["//compiler/python/docc/_staging/ops/layers"],
)
