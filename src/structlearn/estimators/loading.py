"""From a model file back to an estimator."""

from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.base import restore
from structlearn.estimators.classifier import LinearClassifier
from structlearn.estimators.graph_labeler import GraphLabeler
from structlearn.estimators.hmm import HMM
from structlearn.estimators.multilabel import MultilabelClassifier
from structlearn.estimators.naive_bayes import NaiveBayes
from structlearn.estimators.parser import DependencyParser
from structlearn.estimators.predictor import StructuredPredictor
from structlearn.estimators.segmenter import Segmenter
from structlearn.estimators.tagger import SequenceTagger

_CLASSES: list[type[Any]] = [
    DependencyParser,
    GraphLabeler,
    HMM,
    LinearClassifier,
    MultilabelClassifier,
    NaiveBayes,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
]


def load(path: str | Path, structure: Any = None) -> Any:
    """The fitted estimator that `save` or `structlearn train` wrote. No code in the file is run.

    Nor does the file hold any, so a `StructuredPredictor` needs its `structure` given again.
    A model that CRFsuite wrote opens as a `SequenceTagger`.
    """
    estimator = restore(path, _CLASSES)
    if isinstance(estimator, StructuredPredictor):
        estimator._attach(structure, path)
    elif structure is not None:
        raise InputError(f"{path} holds a {type(estimator).__name__}, which takes no structure")
    return estimator
