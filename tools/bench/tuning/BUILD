load("@rules_python//python:defs.bzl", "py_binary")

py_binary(
    name = "tuning",
    srcs = glob(["*.py"]),
    main = "__main__.py",
    deps = [
        "//frontends/python:docc",
        "//third_party:tqdm",
        "//tools/bench:init",
        "//tools/bench:oracle",
        "//tools/bench/workloads",
    ],
)
