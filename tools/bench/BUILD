load("@rules_python//python:defs.bzl", "py_binary", "py_library")
load("//tools:defs.bzl", "pytest_test")

py_binary(
    name = "bench",
    srcs = ["__main__.py"],
    main = "__main__.py",
    deps = [
        ":harness",
        "//third_party:numba",
        "//third_party:scipy",  # Numba takes its BLAS from SciPy.
    ],
)

py_library(
    name = "init",
    srcs = ["__init__.py"],
    visibility = [":__subpackages__"],
    deps = ["//tools:init"],
)

py_library(
    name = "oracle",
    srcs = ["oracle.py"],
    visibility = [":__subpackages__"],
    deps = [
        "//third_party:numpy",
        "//tools/bench/workloads",
    ],
)

# A contender imports its package on use, so whoever runs one adds that dependency.
py_library(
    name = "contenders",
    srcs = [
        "calling.py",
        "contenders.py",
        "jax_calling.py",
    ],
    deps = [
        ":oracle",
        "//third_party:numpy",
        "//tools/bench/workloads",
    ],
)

py_library(
    name = "harness",
    srcs = [
        "arguments.py",
        "ceilings.py",
        "chart.py",
        "cli.py",
        "environments.py",
        "json_report.py",
        "machine.py",
        "markdown.py",
        "memory_table.py",
        "peak_memory.py",
        "protocol.py",
        "results.py",
        "runner.py",
        "summary.py",
        "table.py",
        "timing.py",
        "worker.py",
        "worker_process.py",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":contenders",
        ":oracle",
        "//compiler/python/docc/_tools/profile",
        "//frontends/python/docc/python",
        "//third_party:matplotlib",
        "//third_party:numpy",
        "//third_party:threadpoolctl",
        "//third_party:tqdm",
        "//tools/bench/workloads",
    ],
)

pytest_test(
    name = "harness_test",
    srcs = [
        "ceilings_test.py",
        "cli_test.py",
        "fakes.py",
        "jax_calling_test.py",
        "oracle_test.py",
        "reports_test.py",
        "runner_test.py",
        "timing_test.py",
    ],
    deps = [":harness"],
)

pytest_test(
    name = "compiled_test",
    srcs = ["compiled_test.py"],
    deps = [
        ":contenders",
        ":oracle",
        "//frontends/python/docc/python",
        "//tools/bench/workloads",
    ],
)

pytest_test(
    name = "gpu_test",
    srcs = ["gpu_test.py"],
    deps = [
        ":oracle",
        "//frontends/python:docc_testing",
        "//tools/bench/workloads",
    ],
)
