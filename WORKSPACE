# Marks the root of the workspace. The dependencies are in MODULE.bazel.
