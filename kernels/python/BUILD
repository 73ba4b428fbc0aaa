load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "sources",
    visibility = [
        "//:__pkg__",
        "//kernels:__subpackages__",
        "//tools/bench/gemms:__pkg__",
    ],
    deps = ["//kernels/python/docc/kernels/_trial"],
)

[
    pytest_test(
        name = path.removeprefix("tests/").removesuffix(".py"),
        srcs = [path],
        # The locked PyTorch has LLVM's OpenMP, whose threads would spin beside ours.
        env = {"OMP_WAIT_POLICY": "passive"},
        deps = [
            ":sources",
            "//frontends/python:docc_testing",
        ] + (["//third_party:ml-dtypes"] if "formats" in path else ["//frontends/pytorch"]),
    )
    for path in glob(["tests/*_test.py"])
]
