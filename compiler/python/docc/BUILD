load("//tools:defs.bzl", "bundled_library", "python_extension", "python_folder")

exports_files(["_version.py"])

python_extension(
    name = "core",
    out = "_core.so",
    deps = ["//compiler/bindings"],
)

python_extension(
    name = "emulator",
    out = "libdocc_gpu_emulator.so",
    exports = "//compiler/runtime/device/emulator:exports.lds",
    deps = ["//compiler/runtime/device/emulator"],
)

bundled_library(
    name = "memory_library",
    src = "//compiler/runtime/memory:library",
    out = "libdocc_memory.so",
)

bundled_library(
    name = "sleef",
    src = "//third_party:sleef",
    out = "libdocc_sleef.so",
)

python_folder(
    name = "docc",
    data = [
        "_core.pyi",
        "py.typed",
        ":core",
        ":emulator",
        ":memory_library",
        ":sleef",
    ],
    imports = [".."],
    visibility = [":__subpackages__"],
    deps = ["//third_party:numpy"],
)
