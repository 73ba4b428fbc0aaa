"""The locked clang, for tests."""

load("@cc//:prefix.bzl", CC = "PREFIX")
load("@clang//:prefix.bzl", CLANG = "PREFIX")

# Its C++ library is the locked gcc's.
CLANG_ENV = {"DOCC_CLANG": "{}/bin/clang --gcc-toolchain={} --start-no-unused-arguments -Wl,-rpath,{}/lib --end-no-unused-arguments".format(CLANG, CC, CC)}
