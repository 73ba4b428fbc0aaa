"""The two ways in which the C compiler declines."""


class LeftAloneError(Exception):
    """A loop stays as clang compiles it. The message completes "it is left alone, as"."""


class DriverError(Exception):
    """The command cannot be carried out."""
