"""What the stages of a model from a file must hold."""

from typing import Any

from structlearn.features.arrays import ArrayEncoder
from structlearn.model import Model
from structlearn.tasks.text_parsing.edits import CASES

SENTENCES, WORDS, TAGS, LEMMAS, TREES = "sentences", "words", "tags", "lemmas", "trees"
"""The names of the stages. The tokeniser is the model that holds them."""


def are_sound(model: Model) -> bool:
    """It may also raise KeyError, TypeError or the like."""
    stages, (cutter,) = model.stages, model.stages[SENTENCES]
    editors, taggers = [*stages.get(WORDS, ()), *stages.get(LEMMAS, ())], stages.get(TAGS, [])
    bundles = taggers[0].notes["bundles"] if taggers else []
    lemmas = [text for x in stages.get(LEMMAS, ()) for text in x.notes["lemmas"].values()]
    return (
        all(stages.values())
        and all(map(_is_classifier, [model, cutter, *editors]))
        and all(type(model.notes[name]) is bool for name in ("spaces", "by_rule"))
        and isinstance(model.notes.get("signs", ""), str)
        and cutter.notes["longest"] in range(4, 1000)
        and type(cutter.notes["longest"]) is int
        and all(_is_edit(label) for editor in editors for label in editor.labels)
        and all(isinstance(text, str) for text in lemmas)
        and bool(bundles) == bool(taggers)
        and all(list(map(type, x)) == [str, str, str, int] and 0 < x[3] < 2**53 for x in bundles)
        and all(x.structure.name == "chain" and _are_numbers(x.labels) for x in taggers)
        and all(len(x.notes["labels_of_bundles"]) == len(bundles) for x in taggers)
        and all(_are_numbers(x.notes["labels_of_bundles"]) for x in taggers)
        and all(x.structure.name == "tree" for x in stages.get(TREES, ()))
    )


def _is_classifier(model: Model) -> bool:
    has_columns = 0 < model.encoder.widths().get("sparse", 0) < 2**31
    is_flat = model.structure.name == "multiclass"
    return is_flat and isinstance(model.encoder, ArrayEncoder) and has_columns


def _is_edit(label: Any) -> bool:
    return label.count("\n") == 4 and label.partition("\n")[0] in CASES


def _are_numbers(labels: Any) -> bool:
    return isinstance(labels, list) and all(type(x) is int and 0 <= x < 2**31 for x in labels)
