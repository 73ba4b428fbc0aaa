"""Runs pytest under `py_test`."""

load("@cc//:prefix.bzl", CC = "PREFIX")
load("@rules_python//python:defs.bzl", "py_test")
load("//tools:flags.bzl", "requires")

_MAIN = "//tools/testing:pytest_main.py"

_SANITIZER_ENV = select({
    "//tools:asan": {
        "ASAN_OPTIONS": "detect_leaks=0",  # Python leaks.
        "LD_PRELOAD": CC + "/lib/libasan.so",  # Python is not linked with the sanitizer.
        "PYTEST_ADDOPTS": "--capture=sys",  # A captured report would die with the process.
    },
    "//conditions:default": {},
})

def pytest_test(name, srcs, deps = [], data = [], size = "medium", env = {}, **kwargs):
    """Runs the tests in `srcs` with pytest.

    The tests get a private `DOCC_TMP`, and the locked gcc and binutils first on their `PATH`.
    `DOCC_BACKEND_COMPILER` is that gcc, unless `env` or `--test_env` names another.

    Args:
      name: The test's name.
      srcs: The `*_test.py` files to run, and any helper modules or `conftest.py` beside them.
      deps: The libraries under test. pytest is added.
      data: Files that the tests read.
      size: As for `py_test`; it sets the time limit.
      env: Environment variables for the tests.
      **kwargs: Passed to `py_test`. With `shard_count`, the test cases are dealt out in turn.
    """
    test_files = [src for src in srcs if src.endswith("_test.py")]
    if not test_files:
        fail("pytest_test '{}' has no *_test.py file in srcs".format(name))
    py_test(
        name = name,
        srcs = srcs + [_MAIN],
        main = _MAIN,
        args = ["$(rootpath {})".format(src) for src in test_files] + kwargs.pop("args", []),
        deps = deps + ["//tools/testing:bazel_plugin"],
        data = data,
        size = size,
        env = _SANITIZER_ENV | {"DOCC_TEST_TOOLCHAIN": CC} | env,
        target_compatible_with = requires("//tools:python3.11") + kwargs.pop("target_compatible_with", []),
        **kwargs
    )
