"""The error for a user's mistake, as opposed to a fault in the library."""


class InputError(ValueError):
    """Data, a file or an argument cannot be used. The message says why, and what to change.

    An error or a warning names an argument between backticks, as in `label_column=` or
    `task='tag'`. The commands print those as their options: --label-column and --task tag.
    """
