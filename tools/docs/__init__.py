"""Writes the pages of the manual that are derived from the code."""
