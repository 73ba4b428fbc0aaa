"""Measures what `tune` gains, and what instrumentation accounts for."""
