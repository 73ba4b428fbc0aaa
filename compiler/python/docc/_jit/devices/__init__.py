"""The GPU targets: drivers, run-time compilers, and arrays that are on a device."""
