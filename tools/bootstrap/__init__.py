"""Installs the locked tools and packages into a per-user cache, and starts Bazel.

This package runs on the user's own Python before anything is installed, so it imports only the
standard library at module level and keeps to the syntax of Python 3.10.
"""
