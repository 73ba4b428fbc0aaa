"""libdocc_memory: the pool of device memory, with its C ABI."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("@rules_python//python:defs.bzl", "py_binary")
load("//tools:defs.bzl", "pytest_test", "python_extension")

POOL = [
    "heap.cc",
    "lock.cc",
    "mock.cc",
    "pool.cc",
    "space.cc",
]

cc_library(
    name = "header",
    hdrs = ["docc_memory.h"],
    visibility = [
        "//compiler/runtime/device:__subpackages__",
        "//tools/bench/memory:__pkg__",
    ],
)

cc_library(
    name = "headers",
    hdrs = glob(
        ["*.h"],
        exclude = ["docc_memory.h"],
    ),
    deps = [
        ":header",
        "//compiler/runtime/os",
    ],
)

cc_library(
    name = "pool",
    srcs = POOL + [
        "api.cc",
        "device.cc",
        "pools.cc",
        "torch_hooks.cc",
    ],
    deps = [
        ":headers",
        "//compiler/runtime/core:lifetimes",
        "//compiler/runtime/device/vendors",
    ],
    alwayslink = True,
)

config_setting(
    name = "optimized",
    values = {"compilation_mode": "opt"},
)

# The static libstdc++ brings along debug information of 25 times the library's size.
cc_library(
    name = "without_debug_information",
    linkopts = select({
        ":optimized": ["-Wl,--strip-debug"],
        "//conditions:default": [],
    }),
)

python_extension(
    name = "library",
    out = "libdocc_memory.so",
    visibility = [
        "//compiler/python/docc:__pkg__",
        "//tools/bench/memory:__pkg__",
    ],
    exports = "exports.lds",
    deps = [
        ":pool",
        ":without_debug_information",
    ],
)

py_binary(
    name = "install",
    srcs = ["install.py"],
    data = [
        "docc_memory.h",
        ":library",
        "//compiler/python/docc:_version.py",
    ],
)

cc_test(
    name = "pool_test",
    size = "small",
    srcs = ["pool_test.cc"],
    deps = [
        ":pool",
        "//third_party:gtest_main",
    ],
)

# It builds the pool itself, so that all of it is instrumented.
cc_test(
    name = "threads_test",
    size = "small",
    srcs = POOL + ["threads_test.cc"],
    copts = select({
        "//tools:asan": [],
        "//conditions:default": ["-fsanitize=thread"],
    }),
    linkopts = select({
        "//tools:asan": [],
        "//conditions:default": ["-fsanitize=thread"],
    }),
    deps = [":headers"],
)

pytest_test(
    name = "install_test",
    size = "small",
    srcs = ["install_test.py"],
    data = [
        "examples/example.c",
        "//third_party:pkg-config",
    ],
    env = {"PKG_CONFIG": "$(rootpath //third_party:pkg-config)"},
    deps = [":install"],
)
