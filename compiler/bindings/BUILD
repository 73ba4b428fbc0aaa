load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "bindings",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//frontends/python:__pkg__"],
    deps = [
        "//compiler/analysis",
        "//compiler/codegen",
        "//compiler/ir",
        "//compiler/passes",
        "//compiler/report",
        "//compiler/runtime",
        "//compiler/runtime/gpu",
        "//compiler/symbolic",
        "//compiler/transforms",
        "//kernels/cpu:gemm",
        "//kernels/cpu/scaled",
        "//kernels/portable:sources",
        "//third_party:numpy_headers",
        "//third_party:pybind11",
    ],
    alwayslink = True,
)
