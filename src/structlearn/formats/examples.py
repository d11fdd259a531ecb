"""What every file of labelled sequences gives, whichever its format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from structlearn.errors import InputError

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")


@dataclass(slots=True)
class Example:
    """One sequence of a file."""

    line: int
    """The number of its first line, counting from 1."""
    tokens: list[Any]
    """Empty if the block has only comments."""
    labels: list[Any]
    """One for each token, or none if they were not asked for."""
    source: Any = None
    """What its file needs to write it again."""
    weight: float = 1.0


class SequenceFile:
    """A one-pass stream of examples, which can write each of them again with other labels."""

    name: str
    file_format: str
    first_number = 0
    """Where the format's labels are numbers, the lowest."""
    has_features = False
    """Whether its tokens are always ready-made features, never text."""

    partly_labelled = False
    """Whether to let a label be null or a list, in a format that can say so."""

    def examples(self, *, labelled: bool) -> Iterator[Example]:
        raise NotImplementedError

    def has_labels(self) -> bool:
        return True

    def check_labels(self, labels: Iterable[str]) -> None:
        """Refuse labels that the format cannot hold, before there is any output."""

    def relabel(self, example: Example, labels: Sequence[Any]) -> str:
        """The example's text again, with these labels in place of its own."""
        raise NotImplementedError

    def annotate(self, example: Example, labels: Sequence[Any]) -> str:
        """The example's text again with predictions, beside its own labels if there is room."""
        return self.relabel(example, labels)

    def other_columns(self, example: Example) -> dict[str, list[str]]:
        """The cells that are neither its tokens nor its labels, by the name of their column."""
        return {}

    def remarks(self, example: Example) -> Counter[str]:
        """What else the file says of it, and how often."""
        return Counter()


def split_label_names(text: str | None) -> list[str] | None:
    """From `O,B-PER,I-PER`, or from the same as Python prints a list."""
    if text is None:
        return None
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        names = [name.strip()[1:-1] for name in text[1:-1].split(",")]
    else:
        names = [name.strip() for name in text.split(",")]
    if "" in names or len(set(names)) < max(len(names), 2):
        raise InputError(
            "--label-names takes the labels in the order of their numbers, each once and with "
            f"commas between them, as in O,B-PER,I-PER, not {text[:80]!r}"
        )
    return names


def are_numbers(labels: Sequence[object]) -> bool:
    """Whether there are labels, and all are whole numbers, if only written as text."""
    return bool(labels) and all(_WHOLE_NUMBER.fullmatch(str(label)) for label in set(labels))


def label_texts(file: SequenceFile, example: Example, names: Sequence[str] | None) -> list[str]:
    """The example's labels as text. Numbers stand for `names`, if there are any."""
    labels = example.labels
    if names is None or not are_numbers(labels):
        return list(map(str, labels))
    labels = list(map(int, labels))
    first, last = file.first_number, file.first_number + len(names) - 1
    for label in (min(labels), max(labels)):
        if not first <= label <= last:
            raise InputError(
                f"{file.name}, line {example.line}: the label {label} has no name. "
                f"--label-names covers {first} to {last}."
            )
    return [names[label - first] for label in labels]
