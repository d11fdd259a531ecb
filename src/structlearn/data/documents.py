"""What a file says about one piece of text, whichever its format."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Document:
    """A sequence of tokens with their labels. Estimators take these as X and y."""

    line: int
    """The number of its first line in the file, counting from 1."""
    tokens: list[Any]
    """Words, rows of cells or ready-made features. Empty if the block has only comments."""
    labels: list[Any]
    """One for each token, or none if they were not asked for."""
    source: Any = None
    """What its format needs to write it again."""
    weight: float = 1.0
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The tokens' other cells, by the name of their column. Only conversion fills them in."""
    text: str = ""
    spans: list[Any] = field(default_factory=list)
    """An annotation tool's export has these two in place of tokens and labels."""
