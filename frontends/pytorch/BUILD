load("@rules_python//python:defs.bzl", "py_library")

py_library(
    name = "pytorch",
    visibility = ["//visibility:public"],
    deps = [
        "//frontends/pytorch/docc/pytorch",
        "//third_party:torch",
    ],
)
