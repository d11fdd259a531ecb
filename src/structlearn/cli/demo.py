"""The work of `demo`. Its corpus, ingredients.txt, is model-written and model-labelled."""

import re
import time
from importlib import resources
from pathlib import Path
from typing import Any

import structlearn
from structlearn.cli.messages import say
from structlearn.cli.progress import show_progress
from structlearn.cli.scores import print_table
from structlearn.errors import InputError
from structlearn.metrics.entities import entity_scores
from structlearn.schemes import tags_to_spans

Line = tuple[list[str], list[str]]

_SPAN_OR_WORD = re.compile(r"\[(\w+) ([^]]+)\]|(\S+)")
_HELD_OUT = 5
"""One line in this many."""


def run_demo() -> None:
    (texts, spans), (new, gold) = (zip(*map(_as_text, own), strict=True) for own in _split())
    print(
        f"Learning entities from {len(texts)} recipe ingredients as raw text (model-written and "
        "model-labelled).",
        flush=True,
    )
    started = time.perf_counter()
    with show_progress() as report:
        extractor = structlearn.EntityExtractor(verbose=report).fit(texts, spans)
    found = extractor.predict(new)
    print(f"Done in {time.perf_counter() - started:.1f} s. Scores on {len(new)} held-out lines:\n")
    print_table(entity_scores(gold, found))
    print(f"\nThe first of those lines, as marked:\n\n{structlearn.highlight(new[:6], found[:6])}")
    print("\nNext: structlearn train YOUR_FILE -o your.model")


def save_corpus(folder: Path) -> None:
    paths = [folder / "train.txt", folder / "test.txt"]
    texts = [
        "".join("".join(map("{}\t{}\n".format, *line)) + "\n" for line in lines).encode()
        for lines in _split()
    ]
    for path, text in zip(paths, texts, strict=True):
        if path.exists() and path.read_bytes() != text:
            raise InputError(f"{path} exists already; give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text)
    say(f"Wrote {paths[0]} and {paths[1]} (model-written and model-labelled).")


def _split() -> tuple[list[Line], list[Line]]:
    lines = read_ingredients()
    return [line for at, line in enumerate(lines) if at % _HELD_OUT], lines[::_HELD_OUT]


def read_ingredients() -> list[Line]:
    """Words and IOB2 labels, from lines such as `[QTY 2] [NAME red onions] , [PREP sliced]`."""
    text = resources.files(__package__).joinpath("ingredients.txt").read_text("utf-8")
    lines = []
    for line in text.splitlines():
        words: list[str] = []
        labels: list[str] = []
        for kind, span, outside in _SPAN_OR_WORD.findall(line):
            words += (span or outside).split()
            labels += [f"B-{kind}", *[f"I-{kind}"] * span.count(" ")] if kind else ["O"]
        lines.append((words, labels))
    return lines


def _as_text(line: Line) -> tuple[str, list[tuple[int, int, Any]]]:
    """As it would be typed, with its spans of characters."""
    text, starts = "", []
    for word in line[0]:
        text += "" if not text or text.endswith("(") or word in ",;)" else " "
        starts.append(len(text))
        text += word
    spans = tags_to_spans(line[1])
    return text, [(starts[a], starts[b - 1] + len(line[0][b - 1]), kind) for a, b, kind in spans]
