"""What the CPU, portable and CUTLASS kernels share."""

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//kernels:__subpackages__"])

HEADERS = glob(
    ["*.h"],
    exclude = ["scheme.h"],
)

exports_files(HEADERS)

cc_library(
    name = "common",
    hdrs = HEADERS,
    # The public header of the CUTLASS library includes docc_gemm.h as its neighbour.
    includes = ["."],
    visibility = [
        "//compiler/codegen/c:__pkg__",
        "//kernels:__subpackages__",
    ],
)

cc_library(
    name = "scheme",
    srcs = ["scheme.cc"],
    hdrs = ["scheme.h"],
    visibility = [
        "//compiler/runtime/device:__pkg__",
        "//compiler/target:__pkg__",
        "//kernels/cpu/integer:__pkg__",
    ],
    deps = [":common"],
)
