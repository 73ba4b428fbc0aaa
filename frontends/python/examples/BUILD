load("@rules_python//python:defs.bzl", "py_binary")

[
    py_binary(
        name = name,
        srcs = [name + ".py"],
        deps = ["//frontends/python:docc"],
    )
    for name in [
        "quickstart",
        "waxpby",
    ]
]
