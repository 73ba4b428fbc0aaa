"""The compiler without the Python frontend: a builder for loop nests, and the options of the passes."""

from docc._options import registered_options
from docc.sdfg._builder import ArrayRef, Builder, Value

__all__ = ["ArrayRef", "Builder", "Value", "registered_options"]
