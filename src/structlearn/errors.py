"""The error for a user's mistake, as opposed to a fault in the library."""


class InputError(ValueError):
    """Data, a file or an argument cannot be used. The message says why, and what to change."""
