load("@rules_python//python:defs.bzl", "py_binary")
load("//tools:defs.bzl", "pytest_test")

DEPS = [
    "//frontends/python/docc/python",
    "//third_party:dask",
    "//third_party:distributed",
]

py_binary(
    name = "dask_stencil",
    srcs = ["dask_stencil.py"],
    deps = DEPS,
)

pytest_test(
    name = "cluster_test",
    srcs = ["cluster_test.py"],
    data = ["dask_stencil.py"],
    deps = DEPS + ["//third_party:joblib"],
)
