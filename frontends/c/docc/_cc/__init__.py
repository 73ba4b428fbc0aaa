"""The C and C++ compiler: clang, with the loop nests that docc can improve replaced by calls."""
