"""The project's own rules. BUILD files load them from here."""

load("//tools/gpu:defs.bzl", _cuda_library = "cuda_library")
load("//tools/native:defs.bzl", _bundled_library = "bundled_library", _prelinked_object = "prelinked_object", _python_extension = "python_extension")
load("//tools/testing:defs.bzl", _pytest_test = "pytest_test")
load(":flags.bzl", _REQUIRES_CUDA = "REQUIRES_CUDA", _REQUIRES_ROCM = "REQUIRES_ROCM")
load(":python_folder.bzl", _python_folder = "python_folder")

REQUIRES_CUDA = _REQUIRES_CUDA
REQUIRES_ROCM = _REQUIRES_ROCM
bundled_library = _bundled_library
cuda_library = _cuda_library
prelinked_object = _prelinked_object
pytest_test = _pytest_test
python_extension = _python_extension
python_folder = _python_folder
