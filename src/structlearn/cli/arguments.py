"""From a command's options to an estimator's arguments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from structlearn.cli.constraints import constraints_from
from structlearn.cli.tasks import Task, as_tagging
from structlearn.cli.tasks.parse import Parsing
from structlearn.cli.tasks.segment import Segmentation, read_word_lists
from structlearn.errors import InputError
from structlearn.formats.corpus import open_corpus
from structlearn.formats.text import read_lines
from structlearn.storage.model_file import format_by_name

_SAME_NAME = (
    "solver",
    "l1",
    "alpha",
    "decode",
    "all_pairs",
    "min_count",
    "hash_bits",
    "max_iter",
    "tol",
    "scoring",
)


def configured_estimator(task: Task, options: Mapping[str, Any]) -> Any:
    """`options` holds a command's parameters. One that is None keeps the estimator's default."""
    given = {
        name: value for name, value in options.items() if value is not None and value != "auto"
    }
    arguments = {name: given[name] for name in _SAME_NAME if name in given}
    for name in filter(given.get, ("max_length", "lexicon")):
        if not isinstance(task, Segmentation):
            raise InputError(f"--{name.replace('_', '-')} applies only with --task segment")
        value = given[name]
        arguments[name] = (
            read_word_lists(value, options["encoding"]) if name == "lexicon" else value
        )
        task.max_length = given.get("max_length")
    if "projective" in given:
        if not isinstance(task, Parsing):
            raise InputError("--projective and --no-projective apply only with --task parse")
        arguments["projective"] = given["projective"]
    if given.get("constraints"):
        tagging = as_tagging(task, "--constraints")
        tagging.constraints = constraints_from(given["constraints"], options["encoding"])
        arguments["constraints"] = tagging.constraints
    if "l2" in given:
        arguments["l2"] = _number(given["l2"], "--l2")
    if "cost" in given:
        arguments["cost"] = _cost(given["cost"], options["encoding"])
    if weights := given.get("class_weight"):
        arguments["class_weight"] = (
            weights[0] if weights == ["balanced"] else _pairs(weights, "--class-weight")
        )
    if given.get("solver_options"):
        arguments["solver_options"] = _pairs(given["solver_options"], "--solver-option")

    estimator, loss = task.estimator(), given.get("loss", "log")
    estimator = estimator._generative_twin() if loss == "joint" else estimator.set_params(loss=loss)
    known = estimator.get_params(deep=False)
    for name in sorted(arguments.keys() - known.keys()):
        cause = "--task parse" if isinstance(task, Parsing) else f"--loss {loss}"
        raise InputError(f"--{name.replace('_', '-')} does not apply with {cause}")
    if "boundaries" in known and format_by_name(given.get("output", "")) == "crfsuite":
        arguments["boundaries"] = False  # That format has no place for them.
    if "random_state" in known:
        arguments["random_state"] = options["seed"]
    return estimator.set_params(**arguments, n_jobs=options["jobs"])


def read_groups(path: str | None, encoding: str) -> list[str] | None:
    return None if path is None else [x.strip() for x in read_lines(path, encoding) if x.strip()]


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
