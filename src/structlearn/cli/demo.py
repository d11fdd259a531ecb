"""The work of `demo`. Its corpus, ingredients.txt, is model-written and model-labelled."""

import re
import time
from importlib import resources
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

import structlearn
from structlearn.cli.messages import say
from structlearn.cli.progress import show_progress
from structlearn.cli.scores import print_table
from structlearn.errors import InputError
from structlearn.metrics import tagging_scores
from structlearn.schemes import tags_to_spans

Line = tuple[list[str], list[str]]

_SPAN_OR_WORD = re.compile(r"\[(\w+) ([^]]+)\]|(\S+)")
_COLOURS = {
    "QTY": "cyan",
    "UNIT": "blue",
    "SIZE": "magenta",
    "NAME": "green",
    "PREP": "yellow",
    "NOTE": "red",
}
_HELD_OUT = 5
"""One line in this many."""


def run_demo() -> None:
    lines, held_out = _split()
    print(
        f"Training a CRF on {len(lines)} recipe ingredients (model-written and model-labelled).",
        flush=True,
    )
    started = time.perf_counter()
    with show_progress() as report:
        tagger = structlearn.SequenceTagger(verbose=report).fit(*zip(*lines, strict=True))
    X, y = zip(*held_out, strict=True)
    predicted = tagger.predict(X)
    print(f"Done in {time.perf_counter() - started:.1f} s. Scores on {len(X)} held-out lines:\n")
    print_table(tagging_scores(y, predicted))
    print("\nThe first of those lines, as tagged:\n")
    for words, labels in zip(X[:6], predicted, strict=False):
        Console().print(_marked(words, labels))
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


def _marked(words: list[str], labels: list[Any]) -> Text:
    pieces = [Text(word) for word in words]
    for start, stop, kind in reversed(tags_to_spans(labels)):
        pieces[start:stop] = [Text(f"[{kind} {' '.join(words[start:stop])}]", _COLOURS[kind])]
    return Text("  ") + Text(" ").join(pieces)
