load("@rules_python//python:defs.bzl", "py_library")

py_library(
    name = "sources",
    srcs = glob(["docc/**/*.py"]),
    visibility = ["//:__pkg__"],
    deps = ["//frontends/python:docc"],
)

py_library(
    name = "pytorch",
    visibility = ["//visibility:public"],
    deps = [
        ":sources",
        "//third_party:torch",
    ],
)
