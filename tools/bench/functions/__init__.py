"""Times each NumPy function that docc compiles, alone, against NumPy's own."""
