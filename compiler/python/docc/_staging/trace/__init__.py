"""The values of a function that is being compiled, and the IR that is being built for it.

Nothing here knows Python's syntax or any array library's functions. NumPy serves only for its dtypes.
"""
