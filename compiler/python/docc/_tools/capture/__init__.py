"""Saves what regions start and end with, and runs them again."""
