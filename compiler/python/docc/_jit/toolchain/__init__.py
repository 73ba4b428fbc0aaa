"""Turns header-free C text into a cached shared library.

`cache` is the way in. A cache hit starts no process, and imports neither `_invoke` nor `_store`, which
hold everything that only a build needs.
"""
