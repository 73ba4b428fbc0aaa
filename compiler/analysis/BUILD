load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "analysis",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/passes:__pkg__",
        "//compiler/report:__pkg__",
        "//compiler/transforms:__pkg__",
    ],
    deps = [
        "//compiler/ir",
        "//compiler/symbolic",
        "//compiler/target",
    ],
)

cc_test(
    name = "dependence_test",
    size = "small",
    srcs = ["dependence_test.cc"],
    deps = [
        ":analysis",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)
