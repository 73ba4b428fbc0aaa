load("//tools:defs.bzl", "python_folder")

python_folder(
    name = "pytorch",
    visibility = [
        "//:__pkg__",
        "//frontends/pytorch:__pkg__",
    ],
    deps = ["//frontends/pytorch/docc/torch"],
)
