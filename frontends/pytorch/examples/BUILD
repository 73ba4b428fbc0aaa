load("@rules_python//python:defs.bzl", "py_binary", "py_library")

py_library(
    name = "resnet",
    srcs = ["resnet18.py"],
    imports = [".."],
    visibility = [
        "//frontends/pytorch/tests:__pkg__",
        "//tools/bench/models:__pkg__",
    ],
    deps = [
        "//frontends/pytorch",
        "//third_party:huggingface-hub",
        "//third_party:safetensors",
    ],
)

py_binary(
    name = "resnet18",
    srcs = ["resnet18.py"],
    deps = [":resnet"],
)

py_binary(
    name = "generate",
    srcs = ["generate.py"],
    deps = [
        "//frontends/pytorch",
        "//third_party:transformers",
    ],
)
