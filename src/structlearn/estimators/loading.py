"""From a model file back to an estimator."""

from pathlib import Path
from typing import Any

from structlearn.estimators.base import restore
from structlearn.estimators.classifier import LinearClassifier
from structlearn.estimators.graph_labeler import GraphLabeler
from structlearn.estimators.hmm import HMM
from structlearn.estimators.multilabel import MultilabelClassifier
from structlearn.estimators.naive_bayes import NaiveBayes
from structlearn.estimators.parser import DependencyParser
from structlearn.estimators.segmenter import Segmenter
from structlearn.estimators.tagger import SequenceTagger


def load(path: str | Path) -> Any:
    """The fitted estimator that `save` or `structlearn train` wrote. No code in the file is run."""
    return restore(
        path,
        [
            SequenceTagger,
            HMM,
            LinearClassifier,
            NaiveBayes,
            GraphLabeler,
            MultilabelClassifier,
            Segmenter,
            DependencyParser,
        ],
    )
