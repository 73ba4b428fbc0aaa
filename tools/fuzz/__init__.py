"""The differential fuzzer: random programs, compiled and compared with CPython. See docs/fuzzing.md."""
