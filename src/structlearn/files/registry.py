"""The tasks that have files."""

from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.features import Embeddings
from structlearn.features.attaching import relocate
from structlearn.files.analyses import AnalysisFiles
from structlearn.files.base import Reading, TaskFiles
from structlearn.files.entities import EntityFiles
from structlearn.files.rows import RowFiles
from structlearn.files.spans import SpanFiles
from structlearn.files.tags import TagFiles
from structlearn.files.texts import has_texts
from structlearn.files.trees import TreeFiles
from structlearn.formats.text import read_lines
from structlearn.model import Model
from structlearn.storage.model_file import load_model
from structlearn.tasks.registry import task_of

TASK_FILES: dict[str, type[TaskFiles]] = {
    kind.name: kind
    for kind in (TagFiles, SpanFiles, TreeFiles, RowFiles, EntityFiles, AnalysisFiles)
}


def task_for(path: str | Path, reading: Reading, task: str | None) -> str:
    """The one that was named, else "extract" for an annotation tool's export, else "tag"."""
    if task in (None, "auto"):
        return EntityFiles.name if has_texts(path, reading) else TagFiles.name
    return str(task)


def for_training(task: str, reading: Reading, template: str | Path | None = None) -> TaskFiles:
    if task not in TASK_FILES:
        raise InputError(f"`task=` must be one of {', '.join(TASK_FILES)}, not {task!r}")
    kind = TASK_FILES[task]
    require_taken(kind, unknown=reading.unknown, label_names=reading.label_names, template=template)
    require_taken(kind, sentence_column=reading.sentence_column)
    return kind(reading, read_template(template, reading.encoding))


def read_template(path: str | Path | None, encoding: str) -> str | None:
    return None if path is None else "\n".join(read_lines(path, encoding))


def for_model(given: Any, reading: Reading) -> TaskFiles:
    """For a model's path, or a fitted estimator."""
    model = model_of(given)
    subject = given if isinstance(given, str | Path) else "the estimator"
    task = task_of(model, subject)
    for encoder in model.encoders() if reading.embeddings else ():
        relocate(encoder, [Embeddings(reading.embeddings)], subject)
    names = [name for name, kind in TASK_FILES.items() if isinstance(task, kind.task_class)]
    if not names:
        raise InputError(
            f"{subject} holds a {model.structure.name} model, which has no files. Use it from "
            "Python, with structlearn.load and its own methods."
        )
    files = for_training(names[0], reading)
    files.use(task, model)
    return files


def model_of(given: Any) -> Model:
    if isinstance(given, str | Path):
        return load_model(given)
    if not hasattr(given, "__structlearn_model__"):
        raise InputError(f"model must be a path or a fitted estimator, not {type(given).__name__}")
    return given.__structlearn_model__()


def require_taken(kind: type[TaskFiles], **arguments: Any) -> None:
    """Refuse an argument that is given, and that only other tasks take."""
    for name, value in arguments.items():
        takers = [f"`task={other.name!r}`" for other in TASK_FILES.values() if name in other.takes]
        if value is not None and takers and name not in kind.takes:
            raise InputError(f"`{name}=` applies only with {' or '.join(takers)}, not {kind.name}")
