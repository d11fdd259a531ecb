"""Helpers for lists of sequences."""

from collections.abc import Iterable
from typing import Any


def flatten(y: Iterable[Iterable[Any]]) -> list[Any]:
    """The items of all the sequences, end to end."""
    return [item for sequence in y for item in sequence]
