"""What a saved classifier needs a file to supply."""

from dataclasses import dataclass
from typing import Any

from structlearn.cli.tasks.classify_columns import FeatureColumns
from structlearn.cli.tasks.classify_texts import TextColumns
from structlearn.cli.tasks.notes import noted_columns, require_note
from structlearn.errors import InputError
from structlearn.model import Model


@dataclass(frozen=True)
class NumberedFeatures:
    """Those of SVM-light files, of which the encoder remembers all that matters."""


Inputs = FeatureColumns | TextColumns | NumberedFeatures


def inputs_of(model: Model) -> Inputs:
    """From the notes that `train` left or, for a model trained in Python, from the encoder."""
    encoder: Any = model.encoder
    if encoder.kind in ("rescaled", "gaussian"):
        encoder = encoder.inner
    saved = model.notes.get("columns", {})
    if encoder.kind == "text":
        texts = noted_columns(TextColumns, saved)
        require_note(
            all(0 <= at < max(texts.width, 1) for at in (texts.word, texts.label)), "columns"
        )
        return texts
    if encoder.kind == "table":
        categories = {name: set(map(str, values)) for name, values in encoder.categories.items()}
        columns = noted_columns(
            FeatureColumns,
            saved,
            list(encoder.numeric),
            categories,
            list(encoder.texts),
            list(encoder.percentages),
        )
        require_note(columns.decimal_mark in (None, ".", ","), "columns")
        return columns
    # Hashed names do not show that they were numbers, but the notes of `train` do.
    if encoder.kind == "named" and (
        "columns" in model.notes or _has_numbers_for_names(encoder.vocabulary)
    ):
        return NumberedFeatures()
    trained_on = (
        f"an array of {encoder.width:,} unnamed columns, which cannot be matched to a file's"
        if encoder.kind == "arrays"
        else "ready-made features, which a file does not have"
    )
    raise InputError(
        f"this model was trained on {trained_on}. Use it from Python, with structlearn.load, or "
        "train it on a data frame."
    )


def _has_numbers_for_names(vocabulary: Any) -> bool:
    return all(vocabulary.name(i).isdigit() for i in range(min(vocabulary.size, 100)))
