"""Times C and C++ programs under docc and under the plain compilers."""
