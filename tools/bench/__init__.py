"""The benchmark: NumPy, Numba, JAX and docc side by side on our own workloads."""
