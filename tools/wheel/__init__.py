"""Builds the wheel and the sdist."""
