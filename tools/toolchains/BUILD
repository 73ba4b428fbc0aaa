"""The locked C++ compiler and Python interpreter.

Both are named by absolute path. The path holds a hash of the lock, so a change of toolchain changes
every command line, and Bazel needs no list of the toolchain's files.
"""

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@cc//:prefix.bzl", CC = "PREFIX")
load("@python311//:prefix.bzl", PYTHON = "PREFIX")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load("@rules_python//python:defs.bzl", "py_runtime", "py_runtime_pair")

TRIPLE = "x86_64-conda-linux-gnu"

cc_toolchain_config(
    name = "gcc_config",
    abi_libc_version = "2.28",
    abi_version = "gcc",
    compile_flags = [
        "-Wall",
        "-Wextra",
        "-Werror",
        "-Wno-missing-field-initializers",
        "-fno-canonical-system-headers",
        "-fno-omit-frame-pointer",
        "-fvisibility=hidden",
    ],
    compiler = "gcc",
    # The driver is g++, which would take C files for C++.
    conly_flags = ["-xc"],
    cpu = "k8",
    cxx_builtin_include_directories = [
        CC + "/lib/gcc",
        CC + "/" + TRIPLE,
    ],
    cxx_flags = [
        "-std=c++20",
        "-fvisibility-inlines-hidden",
    ],
    dbg_compile_flags = [
        "-g",
        "-D_GLIBCXX_ASSERTIONS",
    ],
    host_system_name = TRIPLE,
    # Before glibc 2.34, dlopen and threads are in libraries of their own.
    link_libs = [
        "-ldl",
        "-lm",
        "-pthread",
    ],
    opt_compile_flags = [
        "-O2",
        "-DNDEBUG",
        "-fdata-sections",
        "-ffunction-sections",
    ],
    opt_link_flags = ["-Wl,--gc-sections"],
    target_libc = "glibc",
    target_system_name = TRIPLE,
    tool_paths = {
        tool: "{}/bin/{}-{}".format(CC, TRIPLE, program)
        for tool, program in {
            "ar": "ar",
            "cpp": "cpp",
            "gcc": "g++",
            "gcov": "gcov",
            "ld": "ld",
            "llvm-cov": "gcov",  # Bazel requires the entry, and uses it only with clang.
            "nm": "nm",
            "objcopy": "objcopy",
            "objdump": "objdump",
            "strip": "strip",
        }.items()
    },
    toolchain_identifier = "gcc",
)

filegroup(name = "no_files")

cc_toolchain(
    name = "gcc",
    all_files = ":no_files",
    compiler_files = ":no_files",
    dwp_files = ":no_files",
    linker_files = ":no_files",
    objcopy_files = ":no_files",
    strip_files = ":no_files",
    toolchain_config = ":gcc_config",
)

toolchain(
    name = "cc_toolchain",
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

py_runtime(
    name = "python",
    interpreter_path = PYTHON + "/bin/python",
    python_version = "PY3",
    stub_shebang = "#!" + PYTHON + "/bin/python",
)

py_runtime_pair(
    name = "python_pair",
    py3_runtime = ":python",
)

toolchain(
    name = "python_toolchain",
    toolchain = ":python_pair",
    toolchain_type = "@bazel_tools//tools/python:toolchain_type",
)
