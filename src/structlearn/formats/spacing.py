"""The spaces around a token, as the column MISC of CoNLL-U records them."""

import re

NO_SPACE = "SpaceAfter=No"
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_MEANINGS = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\u[0-9A-Fa-f]{4}|\\.")


def before_item(gap: str) -> str:
    return f"SpacesBefore={_escaped(gap)}"


def after_item(gap: str) -> str:
    return f"SpacesAfter={_escaped(gap)}" if gap else NO_SPACE


def unescaped(cell: str) -> str:
    def meaning(found: re.Match[str]) -> str:
        escape = found[0]
        return chr(int(escape[2:], 16)) if len(escape) > 2 else _MEANINGS.get(escape, escape)

    return _ESCAPE.sub(meaning, cell)


def _escaped(gap: str) -> str:
    return "".join(_ESCAPES.get(x) or (x if ord(x) > 0xFFFF else f"\\u{ord(x):04X}") for x in gap)
