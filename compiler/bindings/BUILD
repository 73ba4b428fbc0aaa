load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "bindings",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//compiler/python/docc:__pkg__"],
    deps = [
        "//compiler/analysis",
        "//compiler/codegen/c",
        "//compiler/codegen/gpu",
        "//compiler/driver",
        "//compiler/ir",
        "//compiler/passes",
        "//compiler/passes:options",
        "//compiler/report",
        "//compiler/runtime/core",
        "//compiler/runtime/device",
        "//compiler/runtime/device/cuda:cutlass",
        "//compiler/runtime/device/vendors",
        "//compiler/runtime/os",
        "//compiler/symbolic",
        "//compiler/target",
        "//compiler/transforms",
        "//kernels/cpu:gemm",
        "//kernels/cpu/scaled",
        "//kernels/portable:sources",
        "//third_party:numpy_headers",
        "//third_party:pybind11",
    ],
    alwayslink = True,
)
