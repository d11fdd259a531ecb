"""What `--task` chooses: how files become examples, and predictions become text."""

from pathlib import Path

from structlearn.cli.constraints import constrained, constraints_from
from structlearn.cli.tasks.base import Reading, Task
from structlearn.cli.tasks.classify import Classification
from structlearn.cli.tasks.parse import Parsing
from structlearn.cli.tasks.segment import Segmentation
from structlearn.cli.tasks.tag import Tagging
from structlearn.errors import InputError
from structlearn.formats.text import read_lines
from structlearn.model import Model
from structlearn.storage.model_file import load_model
from structlearn.structures import STRUCTURES

__all__ = [
    "Reading",
    "Task",
    "as_tagging",
    "new_task",
    "read_template",
    "saved_task",
    "with_constraints",
]

_TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Tagging, Segmentation, Parsing, Classification)
}


def new_task(name: str, reading: Reading, template: Path | None) -> Task:
    if name not in _TASKS:
        raise InputError(f"--task must be one of {', '.join(_TASKS)}, not {name!r}")
    _check_reading(_TASKS[name], reading)
    return _TASKS[name].for_training(reading, read_template(template, reading.encoding))


def read_template(path: Path | None, encoding: str) -> str | None:
    return None if path is None else "\n".join(read_lines(path, encoding))


def saved_task(path: Path, reading: Reading) -> tuple[Task, Model]:
    model = load_model(path)
    task = next(
        (
            task
            for task in _TASKS.values()
            if isinstance(model.structure, STRUCTURES[task.structure])
        ),
        None,
    )
    if task is None:
        raise InputError(
            f"{path} holds a {model.structure.name} model. Use it from Python, with "
            "structlearn.load."
        )
    _check_reading(task, reading)
    return task.for_model(reading, model), model


def as_tagging(task: Task, option: str) -> Tagging:
    if type(task) is not Tagging:
        raise InputError(f"{option} applies only with --task tag, not {task.name}")
    return task


def with_constraints(task: Task, model: Model, given: list[str] | None, encoding: str) -> Model:
    if not given:
        return model
    labels = as_tagging(task, "--constraints").files.labels_of(model)
    return constrained(model, constraints_from(given, encoding), labels)


def _check_reading(task: type[Task], reading: Reading) -> None:
    if reading.unknown is not None and task is not Tagging:
        raise InputError(f"--unknown applies only with --task tag, not {task.name}")
    if not issubclass(task, Tagging):
        reading.refuse_formats(task.name, *["conllu"] * (task is Parsing))
