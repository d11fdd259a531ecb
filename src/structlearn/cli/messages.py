"""Text for the terminal."""

import sys

from structlearn._text import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
