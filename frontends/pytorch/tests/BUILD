load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_library(
    name = "helpers",
    testonly = True,
    srcs = ["helpers.py"],
    deps = ["//frontends/pytorch"],
)

MORE_DEPS = {
    "capture_test.py": ["//compiler/python/docc/_tools/capture"],
    "gpu_test.py": ["//compiler/python/docc/gpu/_trial"],
    "memory_test.py": ["//compiler/python/docc/memory/_compare"],
    "tools_test.py": [
        "//frontends/python:c_programs",
        "//frontends/python:docc",
    ],
}

[
    pytest_test(
        name = path.removesuffix(".py"),
        size = "large",
        srcs = [path],
        data = ["op_db_entries.txt"],
        # The locked PyTorch has LLVM's OpenMP, whose threads would spin beside ours.
        env = {"OMP_WAIT_POLICY": "passive"},
        deps = [
            ":helpers",
            "//frontends/python:docc_testing",
            "//frontends/pytorch/examples:resnet",
            "//third_party:expecttest",
            "//third_party:transformers",
        ] + MORE_DEPS.get(path, []),
    )
    for path in glob(["*_test.py"])
]
