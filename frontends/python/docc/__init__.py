"""A compiler for numerical Python. Start with `docc.python.native`."""

import os as _os

from docc._version import __version__

__all__ = ["__version__"]

# In a checkout, docc.torch lies in a folder of its own.
if _os.path.isdir(_pytorch := _os.path.normpath(_os.path.join(__path__[0], "../../pytorch/docc"))):
    __path__.append(_pytorch)
