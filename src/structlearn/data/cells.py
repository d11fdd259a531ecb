"""Numbers written as text, as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable, Iterable

from structlearn.errors import InputError
from structlearn.limits import MAX_VALUE

Complaint = Callable[[str, str], InputError]
"""From a cell and what is wrong with it, the error that says where it is."""

_MISSING = {
    *("", "-", "–", "—", ".", "na", "n/a", "n.a.", "nan", "<na>", "null", "none"),
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"),
}
_SPACES = " \u00a0\u202f\u2009"
_GROUPING = _SPACES + "'’"
_CURRENCIES = "$€£¥₹"


def _syntax(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)"
    size = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    sign, currency = "[-+−]?", f"[{_CURRENCIES}][{_SPACES}]?"
    return re.compile(
        rf"{sign}{size}(?:[{_SPACES}]?[%{_CURRENCIES}])?|(?:{sign}{currency}|{currency}{sign}){size}",
        re.ASCII,
    )


_SYNTAX = {".": _syntax(".", ","), ",": _syntax(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ",%" + _GROUPING + _CURRENCIES),
    ",": str.maketrans("−,", "-.", ".%" + _GROUPING + _CURRENCIES),
}


class Percentage(float):
    """A fraction that a file wrote as a percentage."""


def is_number(cell: str) -> bool:
    return bool(_SYNTAX["."].fullmatch(cell) or _SYNTAX[","].fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether the cell is a usual stand-in for a number that is absent or not finite."""
    return cell.lower() in _MISSING


def decimal_mark(
    cells: Iterable[str], complain: Complaint, settled: str | None = None
) -> str | None:
    """The mark that a column shows, if any. It must agree with a `settled` one."""
    first_with: dict[str, str] = {}
    for cell in cells:
        fitting = [mark for mark, syntax in _SYNTAX.items() if syntax.fullmatch(cell)]
        if not fitting:
            raise complain(
                cell, "but the model needs a number there. Write one, or delete the row."
            )
        if settled and settled not in fitting:
            raise complain(
                cell,
                f"but the rows above were read with the decimal mark {settled!r}. Use one mark.",
            )
        if len(fitting) == 1:
            first_with.setdefault(fitting[0], cell)
    if len(first_with) > 1:
        earlier, later = first_with.values()
        raise complain(later, f"but also {earlier!r}. Use either decimal points or decimal commas.")
    return next(iter(first_with), settled)


def values_of(
    cells: list[str], mark: str | None, complain: Complaint, doubtful: str = ","
) -> list[float]:
    """With no `mark`, a cell that has a `doubtful` character could be read two ways."""
    values = dict.fromkeys(cells, 0.0)
    _require_one_currency(list(values), complain)
    for cell in values:
        if mark is None and any(character in cell for character in doubtful):
            raise complain(cell, _ambiguity(cell))
        values[cell] = _value(cell, mark or ".")
        if abs(values[cell]) > MAX_VALUE:
            raise complain(cell, f"which is beyond ±{MAX_VALUE:g}. Scale the column down.")
    return list(map(values.__getitem__, cells))


def _require_one_currency(cells: list[str], complain: Complaint) -> None:
    text = "".join(cells)
    firsts = [next(cell for cell in cells if sign in cell) for sign in _CURRENCIES if sign in text]
    if len(firsts) > 1:
        raise complain(firsts[1], f"but also {firsts[0]!r}. Use one currency.")


def require_unit(cells: Iterable[str], in_percent: bool, complain: Complaint) -> None:
    """Beside 12%, a bare 15 may be 15% or 1,500%. Only 0 is the same either way."""
    for cell in dict.fromkeys(cells):
        if cell.endswith("%") != in_percent and re.search("[1-9]", cell):
            kind = "percentages" if in_percent else "plain numbers"
            raise complain(cell, f"but the column is one of {kind}. Write % always, or never.")


def _value(cell: str, mark: str) -> float:
    return float(cell.translate(_TO_PYTHON[mark])) / (100 if cell.endswith("%") else 1)


def _ambiguity(cell: str) -> str:
    small, large = sorted((_value(cell, mark) for mark in _SYNTAX), key=abs)
    longer = re.sub(r"[.,]\d+", r"\g<0>0", cell)
    return (
        f"which could mean {small:g} or {large:g}. Write it as {longer} if it has decimals, or "
        "save the file without thousands separators."
    )
