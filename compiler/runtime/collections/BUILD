load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "collections",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler/bindings:__pkg__"],
    deps = ["//compiler/runtime/core"],
)

cc_test(
    name = "collections_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":collections",
        "//third_party:gtest_main",
    ],
)
