"""The implementation of tools/lint."""
