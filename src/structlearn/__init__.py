"""Structured prediction with linear models."""

import importlib
from typing import TYPE_CHECKING, Any

from structlearn._importing import without_collections

if TYPE_CHECKING:
    from structlearn.ahead import compile
    from structlearn.estimators.base import load
    from structlearn.estimators.classifier import LinearClassifier
    from structlearn.estimators.extractor import EntityExtractor
    from structlearn.estimators.graph_labeler import GraphLabeler
    from structlearn.estimators.hmm import HMM
    from structlearn.estimators.multilabel import MultilabelClassifier
    from structlearn.estimators.naive_bayes import NaiveBayes
    from structlearn.estimators.parser import DependencyParser
    from structlearn.estimators.predictor import StructuredPredictor
    from structlearn.estimators.segmenter import Segmenter
    from structlearn.estimators.tagger import SequenceTagger
    from structlearn.estimators.text_parser import TextParser
    from structlearn.explaining.highlighting import highlight
    from structlearn.features.graphs import Graph
    from structlearn.selection import compare, review, tune

__version__ = "0.1.0"
__all__ = [
    "HMM",
    "DependencyParser",
    "EntityExtractor",
    "Graph",
    "GraphLabeler",
    "LinearClassifier",
    "MultilabelClassifier",
    "NaiveBayes",
    "Segmenter",
    "SequenceTagger",
    "StructuredPredictor",
    "TextParser",
    "compare",
    "compile",
    "highlight",
    "load",
    "review",
    "tune",
]

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "DependencyParser": "structlearn.estimators.parser",
    "EntityExtractor": "structlearn.estimators.extractor",
    "Graph": "structlearn.features.graphs",
    "GraphLabeler": "structlearn.estimators.graph_labeler",
    "MultilabelClassifier": "structlearn.estimators.multilabel",
    "HMM": "structlearn.estimators.hmm",
    "LinearClassifier": "structlearn.estimators.classifier",
    "NaiveBayes": "structlearn.estimators.naive_bayes",
    "Segmenter": "structlearn.estimators.segmenter",
    "SequenceTagger": "structlearn.estimators.tagger",
    "StructuredPredictor": "structlearn.estimators.predictor",
    "TextParser": "structlearn.estimators.text_parser",
    "load": "structlearn.estimators.base",
    "compile": "structlearn.ahead",
    "compare": "structlearn.selection",
    "highlight": "structlearn.explaining.highlighting",
    "review": "structlearn.selection",
    "tune": "structlearn.selection",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'structlearn' has no attribute {name!r}")
    with without_collections():
        return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
