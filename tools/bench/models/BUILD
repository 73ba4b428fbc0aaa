load("@rules_python//python:defs.bzl", "py_binary")

py_binary(
    name = "models",
    srcs = glob(["*.py"]),
    main = "__main__.py",
    deps = [
        "//frontends/pytorch/examples:resnet",
        "//third_party:transformers",
        "//tools/bench:harness",
    ],
)
