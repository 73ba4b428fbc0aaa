"""A compiler for numerical Python. Start with `docc.python.native`."""

import os as _os

if _os.path.exists(_os.path.join(__path__[0], "compiler", "__init__.py")):
    raise ImportError(
        "docc-ng and Daisytuner's docc-compiler are both installed, and each has overwritten files of the "
        "other, as both use the name docc. Run `pip uninstall docc-compiler docc-ng`, and install one again."
    )

from docc._version import __version__

__all__ = ["__version__"]

# In a checkout, the frontends and docc.kernels lie in folders of their own.
for _part in ("frontends/c", "frontends/python", "frontends/pytorch", "kernels/python"):
    if _os.path.isdir(_folder := _os.path.normpath(f"{__path__[0]}/../../../{_part}/docc")):
        __path__.append(_folder)
