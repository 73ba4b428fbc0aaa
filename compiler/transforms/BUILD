load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "transforms",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/passes:__pkg__",
    ],
    deps = [
        "//compiler/analysis",
        "//compiler/ir",
        "//compiler/symbolic",
    ],
)

cc_test(
    name = "loops_test",
    size = "small",
    srcs = ["loops_test.cc"],
    deps = [
        ":transforms",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)
