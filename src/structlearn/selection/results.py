"""What `tune` and `compare` return. Higher scores are better; the library's own are from 0 to 1."""

from dataclasses import dataclass, field
from typing import Any

Params = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The result of `tune`."""

    estimator: Any = field(repr=False)
    """Fitted on all of X with the best parameters."""
    params: Params
    metric: str
    """The name of the score, as `scoring` takes it, or "custom" for a function."""
    score: float
    """On the held-out data."""
    path: list[dict[str, Any]] = field(repr=False)
    """Each setting in the order tried: its parameters, "score" and "converged"."""


@dataclass(frozen=True, kw_only=True)
class FamilyResult:
    """How one family did in `compare`.

    `model_bytes` is the size of the weights and features as saved or, for the tree, of its pickle
    without feature names.
    """

    tuning: Tuning
    train_score: float
    test_score: float
    interval: tuple[float, float]
    """A 95% interval of the test score."""
    p_value: float | None
    """Of a paired test against the best family, on the test set. None for that family."""
    seconds: float
    """The time of the final fit."""
    model_bytes: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The result of `compare`."""

    metric: str
    best: str
    """The family with the best score on the tuning data. The test set has no say."""
    families: dict[str, FamilyResult]
    skipped: dict[str, str]
    """Families that cannot take this data or this score, each with the reason."""
