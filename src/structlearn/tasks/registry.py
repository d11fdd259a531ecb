"""The task of each estimator, and of a saved model."""

from types import SimpleNamespace

from structlearn.errors import InputError
from structlearn.model import Model
from structlearn.tasks.base import Task
from structlearn.tasks.classification import Classification, JointClassification
from structlearn.tasks.custom import CustomTask
from structlearn.tasks.extraction import Extraction
from structlearn.tasks.graphs import GraphLabelling
from structlearn.tasks.label_sets import LabelSets
from structlearn.tasks.parsing import Parsing
from structlearn.tasks.saved_values import from_json
from structlearn.tasks.segmentation import Segmentation
from structlearn.tasks.tagging import JointTagging, Tagging
from structlearn.tasks.text_parsing import TextParsing

TASKS: dict[str, type[Task]] = {
    task.estimator: task
    for task in (
        Classification,
        CustomTask,
        Extraction,
        GraphLabelling,
        JointClassification,
        JointTagging,
        LabelSets,
        Parsing,
        Segmentation,
        Tagging,
        TextParsing,
    )
}


def task_of(model: Model, name: object = "the model") -> Task:
    """From the arguments and attributes of the estimator that saved it."""
    try:
        saved = model.notes["estimator"]
        task = TASKS[saved["class"]]
        has_odd_states = model.structure.sublabels > 1 and "sublabels" not in saved["arguments"]
        if has_odd_states or not task.fits(model):
            raise TypeError(f"a {task.estimator} cannot have the structure {model.structure.name}")
        values = saved["arguments"] | saved["attributes"]
        return task.of(SimpleNamespace(**{key: from_json(value) for key, value in values.items()}))
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} is not a valid model, or needs a newer structlearn ({error!r})"
        ) from None
