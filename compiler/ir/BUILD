load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "ir",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//compiler:__subpackages__"],
)
