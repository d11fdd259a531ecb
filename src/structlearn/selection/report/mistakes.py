"""The worst errors on the test set, with enough of the input to see why."""

import itertools
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn._importing import sparse
from structlearn.data.frames import Frame, as_columns, is_frame, unwrapped
from structlearn.explaining.highlighting import Highlighted, excerpt
from structlearn.features.templates import Templates, columns_of, parse_templates
from structlearn.selection.examples import Examples

_MOST_EXAMPLES = 10
_MOST_TOKENS = 60
_MOST_FEATURES = 30
_WORD_KEYS = ("word", "form", "token", "text", "w", "word.lower()")


@dataclass(frozen=True)
class Mistake:
    position: int
    """Of the example in the test set, from 0."""
    size: float
    """The number of wrong tokens, or by how much the predicted label outscored the right one."""
    tokens: list[tuple[str, Any, Any]]
    """Text, gold label and predicted label. A flat example is one token."""
    n_tokens: int = 1
    cut_before: bool = False
    cut_after: bool = False


@dataclass(frozen=True)
class MistakenText:
    position: int
    size: int
    """The number of entities that are missed or false."""
    gold: Highlighted
    found: Highlighted


def worst_texts(test: Examples, predicted: Any) -> list[MistakenText]:
    wrong = [set(gold) ^ set(found) for gold, found in zip(test.y, predicted, strict=True)]
    worst = sorted(filter(wrong.__getitem__, range(len(test))), key=lambda i: -len(wrong[i]))
    return [
        MistakenText(
            i,
            len(wrong[i]),
            *(excerpt(test.X[i], y[i], min(wrong[i])[0], 600) for y in (test.y, predicted)),
        )
        for i in worst[:_MOST_EXAMPLES]
    ]


def worst_sequences(test: Examples, predicted: Any) -> list[Mistake]:
    gold, found = (test.task.site_details(y, test.X) for y in (test.y, predicted))
    wrong = [list(map(operator.ne, *pair)) for pair in zip(gold, found, strict=True)]
    has_words = test.task.has_sites and not test.task.reads_rows
    worst = sorted(filter(lambda i: any(wrong[i]), range(len(test))), key=lambda i: -sum(wrong[i]))
    column = _word_column(test.task.features, test.X)
    mistakes = []
    for i in worst[:_MOST_EXAMPLES]:
        window, x = _densest_window(wrong[i]), test.X[i] if has_words else None
        tokens = [(_word(x, t, column), gold[i][t], found[i][t]) for t in window]
        cuts = window.start > 0, window.stop < len(wrong[i])
        mistakes.append(Mistake(i, sum(wrong[i]), tokens, len(wrong[i]), *cuts))
    return mistakes


def worst_rows(estimator: Any, test: Examples, predicted: Any) -> list[Mistake]:
    """The errors of which the model was surest."""
    wrong = np.flatnonzero(list(map(operator.ne, test.y, predicted)))
    if not len(wrong):
        return []
    margins = _margins(estimator, test.take(wrong))
    worst = np.argsort(-margins, kind="stable")[:_MOST_EXAMPLES]
    return [
        Mistake(i, margin, [(_row(test, i), test.y[i], predicted[i])])
        for i, margin in zip(wrong[worst].tolist(), margins[worst].tolist(), strict=True)
    ]


def _margins(estimator: Any, data: Examples) -> Any:
    for method in ("decision_function", "predict_log_proba", "predict_proba"):
        if hasattr(estimator, method):
            scores = getattr(estimator, method)(data.X)
            break
    if scores.ndim == 1:
        return np.abs(scores)
    # A label that training never saw has no score, and counts as the lowest.
    columns = {label: column for column, label in enumerate(estimator.classes_)}
    gold = [row[columns.get(y, row.argmin())] for row, y in zip(scores, data.y, strict=True)]
    return scores.max(axis=1) - gold


def _densest_window(wrong: list[bool]) -> range:
    width = min(len(wrong), _MOST_TOKENS)
    counts = np.convolve(wrong, np.ones(width, int), "valid")
    ties = np.flatnonzero(counts == counts.max())
    # The middle of the first run of ties leaves context on both sides.
    run = ties[ties - ties[0] == np.arange(len(ties))]
    start = int(run[len(run) // 2])
    return range(start, start + width)


def _word_column(features: Any, X: list[Any]) -> int:
    """Of the columns that templates read, the words have the most distinct values."""
    if not isinstance(features, Templates):
        return 0
    tokens = itertools.islice(itertools.chain.from_iterable(X), 5000)
    rows = [token for token in tokens if not isinstance(token, str)]
    columns = columns_of(parse_templates(features.text)[0])
    return max(columns, key=lambda column: len({row[column] for row in rows}), default=0)


def _word(sequence: Any, position: int, column: int) -> str:
    sequence = getattr(sequence, "nodes", sequence)
    token = sequence[position] if isinstance(sequence, list | tuple | Frame) else None
    if isinstance(token, Mapping):
        named = (token.get(key) for key in _WORD_KEYS)
        token = next(
            (x for x in itertools.chain(named, token.values()) if isinstance(x, str)), None
        )
    elif isinstance(token, list | tuple) and token:
        names = (x for x in token if str(x).partition("=")[0] in _WORD_KEYS and "=" in str(x))
        token = next(names, token[column])
    return token if isinstance(token, str) else f"#{position}"


def _row(test: Examples, position: int) -> str:
    X = test.take(np.array([position])).X
    if sparse.issparse(X):
        row = dict(zip(X.indices.tolist(), X.data.tolist(), strict=True))
    elif isinstance(X, Mapping) or is_frame(X):
        row = {name: cells[0] for name, cells in as_columns(X).items()}
    else:
        row = unwrapped(X)[0]
    if isinstance(row, str):
        return row
    pairs = row.items() if isinstance(row, Mapping) else enumerate(row)
    shown = [f"{name}={_value(value)}" for name, value in pairs]
    return ", ".join(shown[:_MOST_FEATURES] + ["…"] * (len(shown) > _MOST_FEATURES))


def _value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
