"""Compiled functions as Python objects: their variants, and how those are built and report failures."""
