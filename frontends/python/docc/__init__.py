"""A compiler for numerical Python. Start with `docc.python.native`."""

from docc._version import __version__

__all__ = ["__version__"]
