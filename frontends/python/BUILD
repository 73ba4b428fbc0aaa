load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

# All of docc that needs no PyTorch, with the tools and the commands.
py_library(
    name = "docc",
    visibility = ["//visibility:public"],
    deps = [
        "//compiler/python/docc/_cli",
        "//compiler/python/docc/_tools/export",
        "//compiler/python/docc/gpu/_trial",
        "//compiler/python/docc/memory/_compare",
        "//frontends/python/docc/sdfg",
    ],
)

py_library(
    name = "docc_testing",
    testonly = True,
    srcs = glob(
        ["docc_testing/*.py"],
        exclude = ["docc_testing/c_programs.py"],
    ),
    imports = ["."],
    visibility = [
        "//frontends:__subpackages__",
        "//kernels:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//compiler/python/docc/gpu",
        "//frontends/python/docc/python",
    ],
)

py_library(
    name = "c_programs",
    testonly = True,
    srcs = ["docc_testing/c_programs.py"],
    visibility = [
        "//compiler/python/docc/_tools/export:__pkg__",
        "//frontends/pytorch/tests:__pkg__",
    ],
    deps = [
        ":docc_testing",
        "//compiler/python/docc/_tools/export",
    ],
)

# With the optional packages that docc works with.
py_library(
    name = "testing",
    testonly = True,
    visibility = [
        ":__subpackages__",
        "//compiler/python:__subpackages__",
    ],
    deps = [
        ":docc_testing",
        "//third_party:matplotlib",
        "//third_party:scipy",
        "//third_party:threadpoolctl",
    ],
)

[
    pytest_test(
        name = path.removesuffix(".py"),
        srcs = [path],
        deps = [":testing"],
    )
    for path in glob(["tests/**/*_test.py"])
]
