"""The benchmark: NumPy, Numba and docc side by side on our own workloads."""
