"""Times ordinary Python, with lists, dicts, objects and recursion, beside CPython and Numba."""
