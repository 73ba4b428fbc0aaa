"""Says what the compiler has made of a function, and why."""
