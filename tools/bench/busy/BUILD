load("@rules_python//python:defs.bzl", "py_binary")

py_binary(
    name = "busy",
    srcs = glob(["*.py"]),
    main = "__main__.py",
    deps = [
        "//frontends/python/docc/python",
        "//third_party:tqdm",
        "//tools/bench:harness",
        "//tools/bench:init",
        "//tools/bench/workloads",
    ],
)
