"""Turns a training log into events and figures, one message at a time."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

_HEAD = re.compile(r"\*{5} (?:Iteration|Epoch) #(\d+) ")
_LABEL = re.compile(r" {4}(.*): \((\d+), (\d+), (\d+)\) \((\S+), (\S+), (\S+)\)\n", re.DOTALL)
_FIGURES = {
    "Loss": ("loss", float),
    "Feature norm": ("feature_norm", float),
    "Error norm": ("error_norm", float),
    "Active features": ("active_features", int),
    "Line search trials": ("linesearch_trials", int),
    "Line search step": ("linesearch_step", float),
    "Seconds required for this iteration": ("time", float),
}


class LabelScore(NamedTuple):
    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainLogParser:
    """`iterations` has a dict of figures for each iteration, and `log` has every message."""

    def __init__(self) -> None:
        self.state: str | None = None
        self.log: list[str] = []
        self.events: list[tuple[str, int, int]] = []
        """Each event, and the stretch of `log` that belongs to it."""
        self.iterations: list[dict[str, Any]] = []
        self.last_iteration: Any = None
        self.featgen_percent = -2
        self.featgen_num_features: int | None = None
        self.featgen_seconds: float | None = None
        self.training_seconds: float | None = None
        self.storing_seconds: float | None = None

    @property
    def last_log(self) -> str:
        """The text of the last event."""
        return "".join(self.log[slice(*self.events[-1][1:])])

    def feed(self, line: str) -> str | None:
        """Returns the name of the event that this message completes, if any."""
        self.log.append(line)
        event = self._advance(line)
        if not self.events:
            event, self.state = "start", self.state or "STARTING"
        if event is not None:
            # These two are known only from the first line of what follows them.
            end = len(self.log) - (event in ("prepared", "optimization_end"))
            self.events.append((event, self.events[-1][2] if self.events else 0, end))
        return event

    def _advance(self, line: str) -> str | None:
        title, _, value = line.rstrip("\n").partition(": ")
        event = None
        if head := _HEAD.match(line):
            event, self.state = None if self.iterations else "prepared", "ITERATION"
            self.last_iteration = {"num": int(head[1]), "scores": {}}
            self.iterations.append(self.last_iteration)
            return event
        match self.state, title:
            case "ITERATION", "":
                event, self.state = "iteration", "AFTER_ITERATION"
            case "ITERATION", _:
                self._note(line, title, value)
            case _, "Feature generation":
                self.state = "FEATGEN"
            case "FEATGEN", "Number of features":
                self.featgen_num_features = int(value)
            case "FEATGEN", "Seconds required":
                event, self.state = "featgen_end", "AFTER_FEATGEN"
                self.featgen_seconds = float(value)
            case "FEATGEN", _ if line == "." or line.isdigit():
                event, self.featgen_percent = "featgen_progress", self.featgen_percent + 2
            case "AFTER_FEATGEN", _ if "terminated with error" in line:
                event, self.state = "prepare_error", "AFTER_ITERATION"
            case _, "Total seconds required for training":
                self.training_seconds = float(value)
            case _, "Storing the model":
                event, self.state = "optimization_end", "STORING"
            case "STORING", "Seconds required":
                self.storing_seconds = float(value)
            case "STORING", "":
                event = "end"
        return event

    def _note(self, line: str, title: str, value: str) -> None:
        figures = self.last_iteration
        if found := _LABEL.fullmatch(line):
            ratios = [None if "*" in text else float(text) for text in found.groups()[4:]]
            figures["scores"][found[1]] = LabelScore._make(
                [*map(int, found.groups()[1:4]), *ratios]
            )
        elif title in _FIGURES:
            key, kind = _FIGURES[title]
            figures[key] = kind(value)
        elif title.startswith("Macro-average"):
            means = map(float, value.strip("()").split(","))
            figures.update(zip(("avg_precision", "avg_recall", "avg_f1"), means, strict=True))
        elif title.endswith(" accuracy"):
            right, _, total, _ = value.split()
            key = title.lower().replace(" ", "_")
            figures[key] = Fraction(int(right), max(int(total), 1))
            figures[f"{key}_float"] = float(figures[key])
