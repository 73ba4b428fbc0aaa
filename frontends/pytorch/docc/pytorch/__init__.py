"""Daisytuner's name for `docc.torch`. Importing either registers the backend."""

from docc.torch import Report, explain, export, report

__all__ = ["Report", "explain", "export", "report"]
