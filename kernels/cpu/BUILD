load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":defs.bzl", "isa_library")

package(default_visibility = [":__subpackages__"])

KERNEL_SETS = {
    "portable": "portable",
    "avx2": "avx2",
    "avx512": "avx512",
    "pairs": "bf16",
}

cc_library(
    name = "gemm",
    srcs = [
        "bfloat16.cc",
        "gemm.cc",
    ],
    hdrs = ["gemm.h"],
    visibility = [
        ":__subpackages__",
        "//compiler/bindings:__pkg__",
        "//compiler/runtime/core:__pkg__",
    ],
    deps = [
        ":driver",
        ":kernel_set",
    ] + [":kernels_" + isa for isa in KERNEL_SETS],
)

cc_library(
    name = "kernel_set",
    hdrs = [
        "gemm.h",
        "kernel_set.h",
    ],
    visibility = [
        ":__subpackages__",
        "//compiler/runtime/os:__pkg__",
    ],
)

cc_library(
    name = "driver",
    srcs = [
        "block.cc",
        "driver.cc",
        "grid.cc",
        "plan.cc",
        "symmetric.cc",
        "workspace.cc",
    ],
    hdrs = [
        "block.h",
        "driver.h",
        "grid.h",
        "plan.h",
        "product.h",
        "symmetric.h",
        "workers.h",
        "workspace.h",
    ],
    deps = [":kernel_set"],
)

cc_library(
    name = "micro_kernels",
    hdrs = [
        "machines.h",
        "make_kernels.h",
        "pack_kernels.h",
        "simd.h",
        "tile_kernel.h",
        "transpose.h",
        "vector_kernels.h",
    ],
    deps = [":kernel_set"],
)

[
    isa_library(
        name = "kernels_" + name,
        srcs = ["kernels_{}.cc".format(name)],
        copts = ["-ffp-contract=fast"],
        isa = isa,
        deps = [":micro_kernels"],
    )
    for name, isa in KERNEL_SETS.items()
]

cc_library(
    name = "generic_avx512",
    testonly = True,
    srcs = ["generic_avx512.cc"],
    hdrs = ["generic_avx512.h"],
    # Splitting wide vectors is slow to optimize, and they cross no ABI here.
    copts = [
        "-Og",
        "-Wno-psabi",
    ],
    deps = [":micro_kernels"],
)

cc_library(
    name = "test_problem",
    testonly = True,
    srcs = ["test_problem.cc"],
    hdrs = ["test_problem.h"],
    deps = [":kernel_set"],
)

cc_test(
    name = "gemm_test",
    size = "small",
    srcs = [
        "bfloat16_test.cc",
        "gemm_test.cc",
        "grid_test.cc",
        "paths_test.cc",
    ],
    deps = [
        ":driver",
        ":gemm",
        ":generic_avx512",
        ":test_problem",
        "//third_party:gtest_main",
    ],
)
