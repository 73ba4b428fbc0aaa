"""The targets of one folder of the Python package."""

load("@rules_python//python:defs.bzl", "py_library")
load("//tools/testing:defs.bzl", "pytest_test")

def python_folder(name, test_deps = [], more_test_deps = {}, **kwargs):
    """A library of the folder's modules, and a test target for each `*_test.py` among them.

    Args:
      name: The folder's name.
      test_deps: What all its tests need besides the library.
      more_test_deps: What single tests need besides those, by the name of their file.
      **kwargs: Passed to `py_library`.
    """
    py_library(name = name, srcs = native.glob(["**/*.py"], exclude = ["*_test.py", "conftest.py"]), **kwargs)
    for path in native.glob(["*_test.py"], allow_empty = True):
        pytest_test(
            name = path.removesuffix(".py"),
            srcs = [path] + native.glob(["conftest.py"], allow_empty = True),
            data = native.glob(["testdata/**"], allow_empty = True),
            deps = [name] + test_deps + more_test_deps.get(path, []),
        )
