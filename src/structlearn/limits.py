"""Limits on input, set well above real use, so that a mistake is refused at once.

docs/limits.md lists them.
"""

import math
import os

from structlearn.errors import InputError

MAX_LABELS = 10_000
MAX_WEIGHTS = 2**31 - 64
"""Weights are addressed by 32-bit integers."""
MAX_ALTERNATIVES = 100_000
"""The most n-best outputs or samples of one example."""
MAX_SENTENCE_WORDS = 1_000
"""The longest sentence to parse. Memory grows with its square, and time with up to its cube."""
MAX_CANDIDATE_SPANS = 20_000_000
"""A sequence has about as many as its length times that of the longest span."""
MAX_NESTING = 16
"""How deep dicts may nest in one token's features."""
MAX_VALUE = 1e20
"""The largest value of a feature. It leaves room for scores and their squares to stay finite."""
MAX_LISTED_OUTPUTS = 100_000
"""The most outputs of one input, when a structure is checked by enumeration."""
MAX_MODEL_BYTES = 2**34
"""The size of a model file, unpacked."""
MAX_LINE_LENGTH = 100_000_000
"""In characters. A line of JSON with 1,000 tokens of 4,096 dimensions has about 80 million."""
MAX_SEQUENCE_LENGTH = 10_000_000
"""The most tokens or nodes in one example."""
MAX_PARTS = 2**31 - 1
"""The most scores in one example, which are addressed by 32-bit integers."""

_BYTES_PER_PART = 24
"""A part has a score, a marginal and about one number in the structure's workspace."""


def require_room(n_parts: int, subject: str, remedy: str) -> None:
    """Refuses an example whose scores would not fit."""
    if n_parts > MAX_PARTS:
        raise InputError(f"{subject} has more than the limit of {MAX_PARTS:,} scores. {remedy}")
    require_memory(n_parts * _BYTES_PER_PART, subject, remedy)


def require_memory(n_bytes: float, subject: str, remedy: str) -> None:
    available = physical_memory()
    if n_bytes > available:
        raise InputError(
            f"{subject} would take about {n_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{available / 1e9:,.1f} GB. {remedy}"
        )


def physical_memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
