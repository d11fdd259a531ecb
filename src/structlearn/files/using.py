"""Read a file for a model, and use a model on a file."""

import dataclasses
import reprlib
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from structlearn import arguments
from structlearn._text import counted
from structlearn.errors import InputError
from structlearn.files.alternatives import Wanted, json_lines
from structlearn.files.analyses import AnalysisFiles
from structlearn.files.base import Reading, TaskFiles
from structlearn.files.entities import EntityFiles
from structlearn.files.registry import for_model, for_training, require_taken, task_for
from structlearn.formats.csv_columns import read_numbers
from structlearn.formats.csv_table import parse_table
from structlearn.formats.parquet import table_lines
from structlearn.formats.text import display_name
from structlearn.tasks.constraints import read_constraints

if TYPE_CHECKING:
    from structlearn.explaining.results import Explanation

_SENTENCES_AT_ONCE = 5000


def read(
    path: str | Path,
    *,
    model: Any = None,
    task: str | None = None,
    template: str | Path | None = None,
    return_weights: bool = False,
    **reading: Any,
) -> tuple[Any, ...]:
    """A labelled file's X and y, as `structlearn train` reads it or as a model needs it.

    Parameters
    ----------
    path : str or Path
    model : str, Path, fitted estimator or None, default=None
        Use the columns, the label names and the labels that it remembers from training.
    task : {"tag", "segment", "parse", "classify", "extract", "text"} or None, default=None
        Without a model. None is "extract" for an annotation tool's export, and else "tag".
    template : str, Path or None, default=None
        Without a model: a file of templates. Each token is then its row of cells.
    return_weights : bool, default=False
        Also return each example's weight, to give as ``sample_weight``.
    **reading
        ``word_column``, ``label_column``, ``sentence_column``, ``file_format``,
        ``label_names``, ``unknown`` and ``encoding``, as the commands take them.
    """
    if model is None:
        options = Reading(**reading)
        files = for_training(task_for(path, options, task), options, template)
    elif task is None and template is None:
        files = for_model(model, Reading(**reading))
    else:
        raise InputError("a model knows its task and its templates, so give it without them")
    X, y, weights = files.read(str(path))
    if return_weights:
        return X, y, weights or [1.0] * len(X if y is None else y)
    if weights:
        message = f"{display_name(path)} weights its examples. return_weights=True gives them."
        warnings.warn(message, stacklevel=2)
    return X, y


def read_table(
    path: str | Path, *, numbers: Collection[str] = (), encoding: str = "utf-8"
) -> dict[str, Any]:
    """The columns of a CSV or TSV file by heading: strings, or arrays for those in `numbers`.

    Numbers may have a decimal comma or a currency sign. Any other cell is an error with its line.
    """
    table = parse_table(display_name(path), list(table_lines(path, encoding)))
    table = table.without_repeated_headers()
    places = {name: table.column(name) for name in numbers}
    values, _ = read_numbers(table, list(places.values()))
    texts = [name for place, name in enumerate(table.headings) if name and place not in values]
    return {name: np.array(values[place]) for name, place in places.items()} | {
        name: table.cells(place) for name in texts if (place := table.find(name)) is not None
    }


def annotate(
    model: Any,
    path: str | Path,
    *,
    constraints: Any = None,
    confidence: bool = False,
    given: bool = False,
    nbest: int | None = None,
    sample: int | None = None,
    to: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    **reading: Any,
) -> Iterator[str]:
    """A file's text again with predictions, a piece at a time, as `structlearn predict` writes it.

    `model` is a path or a fitted estimator. `constraints` replace a tagger's own. With
    `confidence`, `given`, `nbest` or `sample`, the text is a line of JSON for each sentence.
    An extractor writes JSON Lines with confidences, or the format `to`, and a TextParser CoNLL-U.
    """
    files, path = _constrained(for_model(model, Reading(**reading)), constraints), str(path)
    n_best = 0 if nbest is None else arguments.count("nbest", nbest)
    n_samples = 0 if sample is None else arguments.count("sample", sample)
    require_taken(type(files), to=to)
    if isinstance(files, AnalysisFiles):
        if confidence or given or n_best or n_samples:
            raise InputError("a TextParser gives one analysis, and no probabilities")
        return files.annotate(path, n_jobs)
    if isinstance(files, EntityFiles) and not (given or n_best or n_samples):
        if confidence and not files.task.gives_probabilities():
            raise InputError(f"`confidence=` needs probabilities, which {files.task.loss} lacks")
        return files.annotate(path, to, n_jobs)
    if any(wanted := Wanted(confidence, given, n_best, n_samples)):
        return json_lines(files, path, wanted, arguments.generator(random_state), n_jobs)
    return (
        stretch.write(files.predict(path, stretch.X, n_jobs, stretch.lines, stretch.allowed))
        for stretch in files.stretches(path, _SENTENCES_AT_ONCE)
    )


def evaluate(
    model: Any,
    path: str | Path,
    *,
    constraints: Any = None,
    strict: bool = False,
    scheme: str | None = None,
    tokens: bool = False,
    n_jobs: int | None = None,
    **reading: Any,
) -> Any:
    """A model's scores on a labelled file, which `structlearn evaluate` prints.

    `model` is a path or a fitted estimator. The result is like that of `metrics.tagging_scores`
    or, for a parser, of `metrics.attachment_scores`. An extractor's has `overall` and `by_type`.
    A TextParser's is that of `metrics.treebank_scores`.
    """
    files = _constrained(for_model(model, Reading(**reading)), constraints)
    counting = {"strict": strict, "scheme": scheme, "tokens": tokens}
    counting = {name: value for name, value in counting.items() if value}
    require_taken(type(files), **counting)
    return files.evaluate(str(path), n_jobs, **counting)


def explain(
    model: Any, path: str | Path, *, examples: Collection[int] = (), top: int = 5, **reading: Any
) -> Iterator[tuple[int, "Explanation"]]:
    """The explanations of a file's examples, each after its number, which counts from 1.

    `model` is a path or a fitted estimator. `examples` keeps only those with these numbers.
    """
    # Imported late, since predicting should not wait for what displays explanations.
    from structlearn.explaining.shares import Explainer
    from structlearn.explaining.tables import require_named_weights

    files, n_examples = for_model(model, Reading(**reading)), 0
    require_named_weights(files.model)
    if isinstance(files, EntityFiles):
        yield from files.explain(str(path), examples, top)
        return
    as_saved = dataclasses.replace(files.model, labels=list(map(files.label, files.model.labels)))
    for stretch in files.stretches(str(path), _SENTENCES_AT_ONCE):
        inputs = files.inputs(str(path), stretch.X)
        # A corpus also has blocks without tokens, such as a document's heading.
        filled = np.flatnonzero(np.diff(inputs.starts)).tolist()
        numbered = enumerate(filled, n_examples + 1)
        if chosen := [pair for pair in numbered if not examples or pair[0] in examples]:
            explainer = Explainer(as_saved, inputs)
            yield from ((number, explainer.explain(example, top)) for number, example in chosen)
        n_examples += len(filled)
        if examples and n_examples >= max(examples):
            return
    if examples:
        raise InputError(
            f"there is no example {max(examples)}: {display_name(path)} has "
            f"{counted(n_examples, 'example')}"
        )


def _constrained(files: TaskFiles, constraints: Any) -> TaskFiles:
    """As `set_params` does, they replace the model's."""
    if constraints is None:
        return files
    require_taken(type(files), constraints=constraints)
    task: Any = files.task
    saved, given = (
        [*schemes, *(tuple(map(files.text, pair)) for pair in pairs)]
        for schemes, pairs in map(read_constraints, (task.constraints, constraints))
    )
    if dropped := [item for item in saved if item not in given]:
        warnings.warn(
            f"`constraints=` replaces those of the model, so these no longer hold: "
            f"{reprlib.repr(dropped)}. Give them too, to keep them.",
            stacklevel=3,
        )
    task = dataclasses.replace(task, constraints=given, decode="map")
    files.model.structure = task.deciding(files.model).structure
    return files
