"""The calls of the CUDA and HIP drivers, under one set of names."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "driver",
    srcs = ["driver.cc"],
    hdrs = ["driver.h"],
    visibility = ["//compiler/runtime:__subpackages__"],
)
