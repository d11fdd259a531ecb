"""What Wapiti's macros see of a cell: lower case, and tests and matches of its expressions."""

import re
import string
from collections.abc import Callable

PADDING = ["_x-#"] * 4 + [f"_x{offset:+}" for offset in range(-4, 5)] + ["_x+#"] * 4
"""What a cell reads as from eight places before the sequence to eight after it."""

_CLASSES = {
    "d": string.digits,
    "a": string.ascii_letters,
    "w": string.ascii_letters + string.digits,
    "l": string.ascii_lowercase,
    "u": string.ascii_uppercase,
    "p": string.punctuation,
    "s": string.whitespace,
}
_ATOM = re.compile(rb"(\\.|[^\\*?])([*?]?)", re.DOTALL)
_MOST_REPEATS = 3
"""Of `*` in an expression. Each may multiply the time of a match by the length of the cell."""


def view(name: str) -> Callable[[str], str]:
    """From a macro's letter and its expression, as in `t:^\\u`. Both work on UTF-8 bytes."""
    letter, _, expression = name.partition(":")
    if letter not in list("XtTmM"):
        raise ValueError(f"there is no view {name!r}")
    pattern = translate(expression)

    def see(cell: str) -> str:
        text = cell.encode(errors="surrogatepass")
        if letter in "tT":
            return "true" if pattern.search(text) else "false"
        if letter in "mM":
            text = found[0] if (found := pattern.search(text)) else b""
        return (text.lower() if letter.isupper() else text).decode(errors="surrogateescape")

    return see


def translate(expression: str) -> re.Pattern[bytes]:
    """Wapiti has no groups, sets or alternatives, and its `*` is lazy."""
    text = expression.encode(errors="surrogatepass")
    pieces, at, n_repeats = [b"^"] * text.startswith(b"^"), int(text.startswith(b"^")), 0
    while at < len(text):
        if not (found := _ATOM.match(text, at)):
            raise ValueError(f"{expression!r} has a stray {chr(text[at])}")
        at, n_repeats = found.end(), n_repeats + (found[2] == b"*")
        if found[0] == b"$" and at == len(text):
            pieces.append(rb"\Z")
        else:
            pieces.append(_atom(found[1]) + found[2].replace(b"*", b"*?"))
    if n_repeats > _MOST_REPEATS or text.count(b"?") > 16:
        raise ValueError(f"{expression!r} has more than {_MOST_REPEATS} of *, or 16 of ?")
    return re.compile(b"".join(pieces), re.DOTALL)


def _atom(text: bytes) -> bytes:
    letter = chr(text[-1])
    if len(text) == 2 and letter.lower() in _CLASSES:
        members = re.escape(_CLASSES[letter.lower()]).encode()
        return (b"[^%s]" if letter.isupper() else b"[%s]") % members
    return text if text == b"." else re.escape(text[-1:])
