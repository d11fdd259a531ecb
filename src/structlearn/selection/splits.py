"""The data on which choices are made: a dev set, a held-out share, or folds."""

import copy
import numbers
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from structlearn.data.frames import is_frame, unwrapped
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.selection.examples import Examples, Positions, check_labels, checked_examples
from structlearn.selection.folds import held_out_rows, last_share, numbered
from structlearn.selection.overlap import is_drawn_from


@dataclass(frozen=True)
class Split:
    train: Examples
    held_out: Examples


def check_cv(cv: Any) -> None:
    if isinstance(cv, numbers.Real):
        valid = int(cv) >= 2 if isinstance(cv, numbers.Integral) else 0 < float(cv) < 1
    else:
        valid = not isinstance(cv, str | type) and (hasattr(cv, "split") or np.iterable(cv))
    if not valid:
        raise InputError(
            "cv must be a number of folds, 2 or more, a share to hold out, between 0 and 1, a "
            f"splitter of scikit-learn's, or pairs of training and held-out positions, not {cv!r}"
        )


def make_splits(
    data: Examples, X_val: Any, y_val: Any, cv: Any, rng: np.random.Generator, groups: Any = None
) -> list[Split]:
    check_cv(cv)
    if (X_val is None) != (y_val is None):
        raise InputError("X_val and y_val must be given together")
    if X_val is None:
        pairs = _pairs(data, cv, _checked_groups(groups, len(data)), rng)
        return [Split(data.take(train), data.take(held_out)) for train, held_out in pairs]
    if groups is not None or not isinstance(cv, numbers.Real):
        raise InputError("a dev set is not split, so give it without groups or a splitter")
    dev = checked_examples(data.task, X_val, y_val, "dev")
    check_labels(data, dev, "dev")
    if is_drawn_from(data, dev):
        message = "The dev set is the training set, or much of it is, so tuning will overfit."
        warnings.warn(message, stacklevel=3)
    return [Split(data, dev)]


def describe_splits(cv: Any, *, has_dev: bool) -> str:
    if has_dev:
        return "the dev set"
    if not isinstance(cv, numbers.Real):
        return "the given splits of the training set"
    return f"{cv} folds of the training set" if float(cv) > 1 else f"{cv:.0%} of the training set"


def _pairs(data: Examples, cv: Any, groups: Any, rng: np.random.Generator) -> list[Any]:
    everything = np.arange(len(data))
    if isinstance(cv, numbers.Real):
        parts = held_out_rows(data, float(cv)) if groups is None else _by_group(groups, float(cv))
        return [(np.setdiff1d(everything, rows), rows) for rows in parts]
    if hasattr(cv, "split"):
        cv = _split_by(cv, data, groups, rng)
    elif groups is not None:
        raise InputError("groups would have no effect, since cv lists the splits")
    if not (pairs := [_checked_pair(pair, everything, n) for n, pair in enumerate(cv)]):
        raise InputError("cv gave no splits. A generator can be used only once.")
    return pairs


def _by_group(groups: Any, cv: float) -> list[Positions]:
    codes = numbered(groups)
    n_groups = codes.max() + 1
    if n_groups < max(cv, 2) or round(cv * n_groups) == n_groups:
        raise InputError(f"cv={cv:g} needs more than the {n_groups} groups that there are")
    if cv < 1:
        return [np.flatnonzero(np.isin(codes, last_share(np.zeros(n_groups, int), cv)))]
    return [rows for _, rows in GroupKFold(int(cv)).split(codes, groups=_sortable(groups))]


def _split_by(splitter: Any, data: Examples, groups: Any, rng: np.random.Generator) -> list[Any]:
    if getattr(splitter, "random_state", 0) is None:
        splitter = copy.copy(splitter)
        splitter.random_state = int(rng.integers(2**32))
    # Splitters need only the number of examples, and cannot take every form of X.
    X, y = np.zeros((len(data), 1)), _sortable(data.y) if data.flat else None
    try:
        return list(splitter.split(X, y, None if groups is None else _sortable(groups)))
    except (TypeError, ValueError) as error:
        hint = "" if data.flat else " A sequence has no one label to stratify by."
        stratifies = "Stratified" in type(splitter).__name__
        raise InputError(f"cv={splitter!r} cannot split this: {error}{hint * stratifies}") from None


def _sortable(values: list[Any]) -> Any:
    return np.array(values if len(set(map(type, values))) == 1 else numbered(values))


def _checked_groups(groups: Any, n_examples: int) -> list[Any] | None:
    if groups is None:
        return None
    try:
        listed = [] if isinstance(groups, str) else list(unwrapped(groups))
        set(listed)
    except TypeError:
        listed = []
    if len(listed) != n_examples or is_frame(groups):
        found = f"{len(listed)}" if listed and np.ndim(groups) < 2 else describe(groups)
        raise InputError(f"groups must have a name for each of {n_examples} examples, not {found}")
    return listed


def _checked_pair(pair: Any, everything: Positions, number: int) -> tuple[Positions, Positions]:
    try:
        train, held_out = (everything[np.asarray(side)] for side in pair)
        valid = train.ndim == held_out.ndim == 1 and train.size and held_out.size
    except (IndexError, TypeError, ValueError):
        valid = False
    if not valid:
        raise InputError(
            f"split {number} of cv must be two lists of positions below {len(everything)}, "
            f"neither empty, not {describe(pair)}"
        )
    if len(shared := np.intersect1d(train, held_out)):
        raise InputError(f"split {number} of cv has example {shared[0]} on both sides")
    return train, held_out
