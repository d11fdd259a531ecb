"""From a command's options to an estimator's arguments."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import structlearn
from structlearn._progress import SHOWS_BARS
from structlearn.errors import InputError
from structlearn.features import Embeddings, Lexicon, Templates, Words
from structlearn.features.templates import columns_of, parse_templates
from structlearn.files.base import Reading, TaskFiles
from structlearn.files.registry import for_training, require_taken, task_for
from structlearn.formats import open_corpus
from structlearn.formats.text import read_lines
from structlearn.schemes import SCHEMES, scheme_named
from structlearn.storage.model_file import format_by_name
from structlearn.tasks.base import JointTask
from structlearn.tasks.registry import TASKS

Options = Mapping[str, Any]
"""A command's parameters by name. One that is None keeps the estimator's default."""

_SAME_NAME = (
    *("solver", "l1", "alpha", "decode", "all_pairs", "min_count", "hash_bits", "max_iter"),
    *("tol", "scoring", "max_length", "projective", "pattern", "nested", "miss_weight"),
    *("order", "sublabels"),
)
_START, _END = "(start)", "(end)"


def configure(options: Options) -> tuple[TaskFiles, Any]:
    """The reader of the training files, and the estimator to train."""
    SHOWS_BARS.set(not options["quiet"])
    reading = Reading(**{field.name: options[field.name] for field in dataclasses.fields(Reading)})
    path = options["file"] if "file" in options else options["files"][0]
    files = for_training(task_for(path, reading, options["task"]), reading, options["template"])
    given = {name: value for name, value in options.items() if value not in (None, "auto", [])}
    require_taken(type(files), **given)
    loss = given.get("loss")
    estimator, arguments = _new_estimator(files, loss), _arguments(given, reading.encoding)
    known = estimator.get_params(deep=False)
    lists = None if "lexicon" in known else arguments.pop("lexicon", None)
    if features := _features(files, given, lists):
        arguments["features"] = features
    if unknown := arguments.keys() - known.keys():
        by_loss = (loss == "joint" or "alpha" in unknown) and not files.task_class.has_stages
        cause = f"--loss {loss or estimator.loss}" if by_loss else f"--task {files.name}"
        name = min(unknown).replace(
            "features", "embeddings" if "embeddings" in given else "lexicon"
        )
        raise InputError(f"`{name}=` does not apply with {cause}")
    if "boundaries" in known and format_by_name(given.get("output", "")) == "crfsuite":
        arguments["boundaries"] = False  # That format has no place for them.
    if "random_state" in known:
        arguments["random_state"] = options["seed"]
    files.arguments = arguments
    return files, estimator.set_params(**arguments, n_jobs=options["jobs"])


def _new_estimator(files: TaskFiles, loss: str | None) -> Any:
    if loss and files.task_class.has_stages:
        raise InputError(f"`loss=` does not apply with --task {files.name}")
    if loss != "joint":
        return getattr(structlearn, files.task_class.estimator)(**{"loss": loss} if loss else {})
    for name, task in TASKS.items():
        if issubclass(task, JointTask) and issubclass(task, files.task_class):
            return getattr(structlearn, name)()
    raise InputError(f"--task {files.name} has no joint loss; choose another --loss")


def _features(files: TaskFiles, given: Options, lists: Any) -> Any:
    """None if no option changes them."""
    parts: list[Any] = []
    column = given.get("word_column") if files.task_class.reads_rows else None
    column = None if str(column).lstrip("-").isdecimal() else column
    if files.template is not None:
        parts, column = (
            [Templates(files.template)],
            columns_of(parse_templates(files.template)[0])[0],
        )
    if "feature_columns" in given:
        cells = given["feature_columns"].split(",")
        if not all(cell.strip().isdecimal() for cell in cells):
            raise InputError("--feature-columns takes numbers from 0, as in 0,1 for words and tags")
        column, *others = map(int, cells)
        files.read_columns([column, *others])
        parts.append(Words(column, others))
    if "layer" in given and "embeddings" not in given:
        raise InputError("--layer needs --embeddings SOURCE")
    added: list[Any] = [Lexicon(lists, column)] if lists else []
    if "embeddings" in given:
        added.append(Embeddings(given["embeddings"], given.get("layer", "auto"), column=column))
    features = [*(parts or [Words()]), *added] if added else parts
    return features[0] if len(features) == 1 else features


def _arguments(given: Options, encoding: str) -> dict[str, Any]:
    arguments = {name: given[name] for name in _SAME_NAME if name in given}
    if "lexicon" in given:
        arguments["lexicon"] = _word_lists(given["lexicon"], encoding)
    if "constraints" in given:
        arguments["constraints"] = read_constraints(given["constraints"], encoding)
    if "l2" in given:
        arguments["l2"] = _number(given["l2"], "--l2")
    if "cost" in given:
        arguments["cost"] = _cost(given["cost"], encoding)
    if weights := given.get("class_weight"):
        arguments["class_weight"] = (
            weights[0] if weights == ["balanced"] else _pairs(weights, "--class-weight")
        )
    if given.get("solver_options"):
        arguments["solver_options"] = _pairs(given["solver_options"], "--solver-option")
    return arguments


def match_labels(estimator: Any, files: TaskFiles) -> None:
    """Options name labels as text, and the training file may have shown that they are integers."""

    def matched(key: Any) -> Any:
        return tuple(map(files.label, key)) if isinstance(key, tuple) else files.label(key)

    for name, value in estimator.get_params(deep=False).items():
        if name in ("cost", "class_weight") and isinstance(value, dict):
            estimator.set_params(**{name: {matched(key): value[key] for key in value}})
        elif name == "constraints" and value:
            estimator.set_params(constraints=list(map(matched, value)))


def input_files(options: Options) -> list[Any]:
    """All that the command reads, which its output must not replace."""
    single = map(options.get, ("file", "dev", "test", "groups", "template", "cost", "embeddings"))
    lists = (options.get(name) or [] for name in ("files", "lexicon", "constraints"))
    return [*single, *(path for paths in lists for path in paths)]


def read_constraints(given: list[str] | None, encoding: str) -> list[Any] | None:
    constraints: list[Any] = []
    for text in given or ():
        scheme = scheme_named(text)
        constraints += [scheme] if scheme else _read_pairs(text, encoding)
    return constraints or None


def _read_pairs(path: str, encoding: str) -> list[tuple[str | None, str | None]]:
    if not Path(path).exists():
        raise InputError(
            f"--constraints must be one of {', '.join(SCHEMES)}, or a file, and there is no "
            f"file {path!r}"
        )
    with open_corpus(path, encoding=encoding, file_format="columns") as corpus:
        rows = [row for block in corpus for row in block.rows]
    if corpus.n_columns != 2:
        raise InputError(f"{path} must have two columns: a label, and one that must not follow it")
    for previous, label in rows:
        if previous == _END or label == _START or (previous, label) == (_START, _END):
            raise InputError(f"{path}: no sentence has {label} after {previous}")
    return [(None if a == _START else a, None if b == _END else b) for a, b in rows]


def _word_lists(paths: list[Path], encoding: str) -> dict[str, list[str]]:
    """The lines of each file, under its name."""
    lists: dict[str, list[str]] = {}
    for path in paths:
        name = str(path) if path.name in lists else path.name
        lists[name] = list(filter(None, map(str.strip, read_lines(path, encoding))))
        if not lists[name]:
            raise InputError(f"{path} is empty. A lexicon has one word or phrase a line.")
    return lists


def _number(text: str, where: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise InputError(f"{where}: {text!r} is not a number such as 0.5") from None


def _pairs(texts: list[str], option: str) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not name:
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}")
        is_flag = value.lower() in ("true", "false")
        pairs[name] = value.lower() == "true" if is_flag else _number(value, f"{option} {name}")
    return pairs


def _cost(text: str, encoding: str) -> str | dict[tuple[str, str], float]:
    if text in ("hamming", "zero_one"):
        return text
    if not Path(text).exists():
        raise InputError(
            f"--cost must be hamming, zero_one or a file, and there is no file {text!r}"
        )
    with open_corpus(text, encoding=encoding, file_format="columns") as corpus:
        if corpus.n_columns != 3:
            raise InputError(
                f"{text} must have three columns: a gold label, a predicted label and a cost"
            )
        rows = [row for block in corpus for row in block.rows]
    return {
        (gold, found): _number(cost, f"{text}, {gold} as {found}") for gold, found, cost in rows
    }
