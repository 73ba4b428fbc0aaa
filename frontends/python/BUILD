load("@rules_python//python:defs.bzl", "py_library")
load("//tools:defs.bzl", "bundled_library", "prelinked_object", "pytest_test", "python_extension")

exports_files(["docc/_version.py"])

python_extension(
    name = "core",
    out = "docc/_core.so",
    deps = ["//compiler/bindings"],
)

python_extension(
    name = "emulator",
    out = "docc/libdocc_gpu_emulator.so",
    exports = "//compiler/runtime/device/emulator:exports.lds",
    deps = ["//compiler/runtime/device/emulator"],
)

bundled_library(
    name = "memory",
    src = "//compiler/runtime/memory:library",
    out = "docc/libdocc_memory.so",
)

bundled_library(
    name = "sleef",
    src = "//third_party:sleef",
    out = "docc/libdocc_sleef.so",
)

prelinked_object(
    name = "standalone",
    out = "docc/_export/runtime.o",
    library = "//compiler/runtime/standalone",
    symbols = [
        "docc_allocate",
        "docc_discard",
        "docc_matmul",
        "docc_parallel_for",
        "docc_poll",
        "docc_release",
        "docc_retain",
        "docc_standalone_allocate",
        "docc_standalone_free",
        "docc_standalone_run",
        "docc_team_size",
    ],
)

py_library(
    name = "docc",
    srcs = glob(
        ["docc/**/*.py"],
        exclude = [
            "**/*_test.py",
            "**/conftest.py",
        ],
    ),
    data = [
        "docc/_core.pyi",
        "docc/_explain/page.css",
        "docc/_export/support.h",
        "docc/_profile/ceilings.c",
        "docc/py.typed",
        ":core",
        ":emulator",
        ":memory",
        ":sleef",
        ":standalone",
    ],
    imports = ["."],
    visibility = ["//visibility:public"],
    deps = ["//third_party:numpy"],
)

py_library(
    name = "docc_testing",
    testonly = True,
    srcs = glob(["docc_testing/*.py"]),
    imports = ["."],
    visibility = [
        "//frontends:__subpackages__",
        "//kernels:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [":docc"],
)

pytest_test(
    name = "build_test",
    srcs = glob(["docc/_build/*_test.py"]) + ["docc/_build/conftest.py"],
    deps = [":docc"],
)

# One target for each other test file: docc/_numpy/shapes_test.py is :numpy/shapes_test.
[
    pytest_test(
        name = path.removeprefix("docc/").removeprefix("_").removesuffix(".py"),
        srcs = [path],
        data = glob(
            [path.rpartition("/")[0] + "/testdata/**"],
            allow_empty = True,
        ),
        deps = [
            ":docc_testing",
            "//third_party:matplotlib",
            "//third_party:scipy",
            "//third_party:threadpoolctl",
        ] + (["//third_party:numba"] if "numba" in path else []),
    )
    for path in glob(
        [
            "docc/**/*_test.py",
            "tests/**/*_test.py",
        ],
        allow_empty = True,
        exclude = ["docc/_build/**"],
    )
]
