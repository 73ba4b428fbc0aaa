load("@rules_python//python:defs.bzl", "py_binary")

py_binary(
    name = "language",
    srcs = glob(["*.py"]),
    main = "__main__.py",
    deps = [
        "//frontends/python/docc/python",
        "//third_party:numba",
        "//tools/bench:harness",
        "//tools/bench:init",
    ],
)
