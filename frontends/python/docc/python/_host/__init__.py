"""Host calls: compiled code has Python call a NumPy, SciPy or `math` function that has no lowering."""
