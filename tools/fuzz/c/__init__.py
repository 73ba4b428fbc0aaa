"""A differential fuzzer for the C compiler."""
