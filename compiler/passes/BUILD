load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

FOLDERS = [
    "cpu",
    "gpu",
    "library",
    "loops",
    "simplify",
]

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/driver:__pkg__",
    ],
    deps = [
        "//compiler/ir",
        "//compiler/symbolic",
        "//compiler/target",
    ],
)

# One target for each folder of passes.
[
    cc_library(
        name = folder,
        srcs = glob([folder + "/*.cc"]),
        hdrs = glob([folder + "/*.h"]),
        visibility = ["//compiler/driver:__pkg__"] if folder == "cpu" else ["//visibility:private"],
        deps = [
            ":options",
            "//compiler/analysis",
            "//compiler/ir",
            "//compiler/symbolic",
            "//compiler/transforms",
        ] + ([":simplify"] if folder == "loops" else []),
    )
    for folder in FOLDERS
]

cc_library(
    name = "passes",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    visibility = [
        "//compiler/bindings:__pkg__",
        "//compiler/driver:__pkg__",
    ],
    deps = FOLDERS + [
        ":options",
        "//compiler/ir",
        "//compiler/symbolic",
    ],
)

cc_test(
    name = "passes_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":passes",
        "//compiler/ir",
        "//third_party:gtest_main",
    ],
)
