"""Float products on int8."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//kernels/cpu:defs.bzl", "PLAIN_LOOPS", "isa_library")

# Each table's instruction set, machine and terms. The last lets any CPU test what VNNI needs.
TABLES = {
    "kPortableIntegers": ("portable", "kPortableMachine", "HalfTerms"),
    "kAvx2Integers": ("avx2", "kAvx2Machine", "HalfTerms"),
    "kAvx2NarrowIntegers": ("avx2", "kAvx2Machine", "ByteTerms"),
    "kAvx512Integers": ("avx512", "kAvx512Machine", "HalfTerms"),
    "kVnniIntegers": ("vnni", "kAvx512Machine", "ByteTerms"),
    "kGenericByteIntegers": ("portable", "kPortableMachine", "ByteTerms"),
}

cc_library(
    name = "integer",
    srcs = ["product.cc"],
    hdrs = ["product.h"],
    visibility = ["//compiler/runtime/core:__pkg__"],
    deps = [
        ":headers",
        "//kernels/common:scheme",
        "//kernels/cpu:driver",
        "//kernels/cpu:gemm",
    ] + TABLES.keys()[:-1],
)

cc_library(
    name = "headers",
    hdrs = [
        "digit_kernels.h",
        "kernel_set.h",
        "terms.h",
    ],
    deps = [
        "//kernels/common",
        "//kernels/cpu:micro_kernels",
    ],
)

[
    isa_library(
        name = table,
        srcs = ["kernels.cc"],
        copts = PLAIN_LOOPS,
        isa = isa,
        local_defines = [
            "DOCC_TABLE=" + table,
            "DOCC_MACHINE=" + machine,
            "DOCC_TERMS=" + terms,
        ],
        deps = [":headers"],
    )
    for table, (isa, machine, terms) in TABLES.items()
]

cc_test(
    name = "product_test",
    size = "small",
    srcs = ["product_test.cc"],
    deps = [
        ":integer",
        ":kGenericByteIntegers",
        "//third_party:gtest_main",
    ],
)
