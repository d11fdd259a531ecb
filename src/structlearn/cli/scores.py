"""Prints the scores of `evaluate`."""

import json
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from structlearn._text import printable
from structlearn.metrics.counts import Counts, ratio
from structlearn.metrics.entities import EntityScores
from structlearn.metrics.parsing import AttachmentScores
from structlearn.metrics.tagging import TaggingScores

Scores = TaggingScores | AttachmentScores | EntityScores | dict[str, Counts]


def print_json(scores: Scores) -> None:
    content: dict[str, Any]
    if isinstance(scores, dict):
        content = {name: _fractions(counts) for name, counts in scores.items()}
    elif isinstance(scores, EntityScores):
        content = _entities(scores)
    else:
        content = _attachments(scores) if isinstance(scores, AttachmentScores) else _labels(scores)
    print(json.dumps(content, indent=2))


def _entities(scores: EntityScores) -> dict[str, Any]:
    return {
        "exact_match": scores.exact_match,
        "texts": scores.n_texts,
        **_fractions(scores.overall),
        "types": {str(name): _fractions(counts) for name, counts in scores.by_type.items()},
    }


def _attachments(scores: AttachmentScores) -> dict[str, Any]:
    return {
        "uas": scores.uas,
        "las": scores.las,
        "words": scores.n_words,
        "sentences": scores.n_sentences,
        "types": {str(name): _fractions(counts) for name, counts in scores.by_relation.items()},
    }


def _labels(scores: TaggingScores) -> dict[str, Any]:
    return {
        "accuracy": scores.accuracy,
        **_summary(scores),
        "unit": scores.unit,
        **({"scheme": scores.scheme} if scores.scheme else {}),
        **_fractions(scores.overall),
        "types": {str(name): _fractions(counts) for name, counts in scores.by_type.items()},
    }


def _summary(scores: TaggingScores) -> dict[str, Any]:
    if scores.unit == "example":
        return {"macro_f1": _macro_f1(scores), "examples": scores.overall.gold}
    return {
        "sentence_accuracy": scores.sentence_accuracy,
        "tokens": scores.n_tokens,
        "sentences": scores.n_sentences,
    }


def _macro_f1(scores: TaggingScores) -> float:
    """With one label an example, the overall F1 only repeats the accuracy."""
    return ratio(sum(counts.f1 for counts in scores.by_type.values()), len(scores.by_type))


def _fractions(counts: Counts) -> dict[str, Any]:
    return {
        "precision": counts.precision,
        "recall": counts.recall,
        "f1": counts.f1,
        "support": counts.gold,
    }


def print_table(scores: Scores) -> None:
    if isinstance(scores, dict):
        _print_types("score", scores, None)
        return
    if isinstance(scores, EntityScores):
        _print_types("entity", scores.by_type, scores.overall)
        print(f"\nexact match  {100 * scores.exact_match:6.2f}  of {scores.n_texts:,} texts")
        return
    if isinstance(scores, AttachmentScores):
        n_right = sum(counts.correct for counts in scores.by_relation.values())
        _print_types(
            "relation", scores.by_relation, Counts(n_right, scores.n_words, scores.n_words)
        )
        print(f"\nUAS  {100 * scores.uas:6.2f}  of {scores.n_words:,} words")
        print(f"LAS  {100 * scores.las:6.2f}")
        return
    _print_types("span" if scores.unit == "span" else "label", scores.by_type, scores.overall)
    if scores.unit == "example":
        print(f"\naccuracy  {100 * scores.accuracy:6.2f}  of {scores.overall.gold:,} examples")
        print(f"macro F1  {100 * _macro_f1(scores):6.2f}")
        return
    if scores.scheme:
        print(f"\ntags read as {scores.scheme}")
    print(f"\ntoken accuracy     {100 * scores.accuracy:6.2f}  of {scores.n_tokens:,}")
    print(f"sentence accuracy  {100 * scores.sentence_accuracy:6.2f}  of {scores.n_sentences:,}")


def _print_types(kind: str, by_type: Mapping[Any, Counts], overall: Counts | None) -> None:
    table = Grid(box=box.SIMPLE, show_edge=False, show_footer=bool(overall), pad_edge=False)
    table.add_column(kind, "all", overflow="fold")
    totals = _cells(overall or Counts(0, 0, 0))
    for heading, total in zip(("precision", "recall", "F1", "support"), totals, strict=True):
        table.add_column(heading, total, justify="right", no_wrap=True)
    for name, counts in by_type.items():
        table.add_row(Text(printable(name)), *_cells(counts))
    Console().print(table)


def _cells(counts: Counts) -> list[str]:
    return [
        *(f"{100 * score:.2f}" for score in (counts.precision, counts.recall, counts.f1)),
        f"{counts.gold:,}",
    ]
