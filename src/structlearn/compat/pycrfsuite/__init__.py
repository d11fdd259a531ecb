"""The interface of python-crfsuite 0.9.12: ``from structlearn.compat import pycrfsuite``."""

from structlearn._importing import without_collections

with without_collections():
    from structlearn.compat.pycrfsuite._items import ItemSequence
    from structlearn.compat.pycrfsuite._tagger import Tagger
    from structlearn.compat.pycrfsuite._trainer import BaseTrainer, CRFSuiteError, Trainer

CRFSUITE_VERSION = "0.12.2"
"""The version whose behaviour and files this follows."""

__all__ = ["CRFSUITE_VERSION", "BaseTrainer", "CRFSuiteError", "ItemSequence", "Tagger", "Trainer"]
