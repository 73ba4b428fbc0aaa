load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "standalone",
    srcs = ["standalone.cc"],
    visibility = ["//compiler/runtime/program:__pkg__"],
    deps = ["//compiler/runtime/core"],
    alwayslink = True,
)
