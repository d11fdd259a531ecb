"""Limits on input, set well above real use, so that a mistake is refused at once.

docs/limits.md lists them.
"""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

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
MAX_ORDER, MAX_RUNS = 16, 1_000_000
"""The highest order of a chain, and the most runs of labels that it scores."""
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
_SMALL = 2**25
"""Bytes. Python and Numba alone take more, so there is no need to ask for the limit."""


def require_room(n_parts: int, subject: str, remedy: str) -> None:
    """Refuses an example whose scores would not fit."""
    if n_parts > MAX_PARTS:
        raise InputError(f"{subject} has more than the limit of {MAX_PARTS:,} scores. {remedy}")
    require_memory(n_parts * _BYTES_PER_PART, subject, remedy)


def require_memory(n_bytes: float, subject: str, remedy: str) -> None:
    if n_bytes > _SMALL and n_bytes > usable_memory():
        raise InputError(
            f"{subject} would take about {n_bytes / 1e9:,.1f} GB of memory, and this process may "
            f"use {usable_memory() / 1e9:,.1f} GB. {remedy}"
        )


@functools.cache
def usable_memory() -> int:
    """In bytes: the least of the machine's memory, a container's limit and `ulimit -v`."""
    import psutil  # Small inputs never get here.

    limits = [psutil.virtual_memory().total]
    if psutil.LINUX:
        limits += [psutil.Process().rlimit(psutil.RLIMIT_AS)[0], *cgroup_limits(Path("/"))]
    return min(limit for limit in limits if limit > 0)


def cgroup_limits(root: Path) -> Iterator[int]:
    """Of this process's control groups and all that contain them, which psutil does not read."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="replace").splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"  # Version 1, or 2.
            group = PurePosixPath(path.lstrip("/"))
            for folder in (group, *group.parents):
                # A container sees only some of the folders, and "max" is no limit.
                with contextlib.suppress(OSError, ValueError):
                    yield int((root / "sys/fs/cgroup" / controllers / folder / name).read_text())
