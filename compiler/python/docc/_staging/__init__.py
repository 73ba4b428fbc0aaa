"""Builds IR from operations on traced values, for any frontend."""
