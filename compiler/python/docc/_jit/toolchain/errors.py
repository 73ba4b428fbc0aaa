"""What can go wrong between C text and a library."""


class ToolchainError(RuntimeError):
    """There is no C compiler, or it failed."""


class CacheError(OSError):
    """The cache folder is unsafe or cannot be used."""
