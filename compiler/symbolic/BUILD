load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "symbolic",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//compiler/analysis:__pkg__",
        "//compiler/bindings:__pkg__",
        "//compiler/codegen:__subpackages__",
        "//compiler/driver:__pkg__",
        "//compiler/passes:__pkg__",
        "//compiler/report:__pkg__",
        "//compiler/transforms:__pkg__",
    ],
    deps = ["//compiler/ir"],
)

cc_test(
    name = "prover_test",
    size = "small",
    srcs = ["prover_test.cc"],
    deps = [
        ":symbolic",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)
