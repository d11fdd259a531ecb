"""Readers and writers of corpora and tables, one module a format. Nothing here needs Numba."""

from structlearn.formats.annotations import read_annotations
from structlearn.formats.sequences import open_corpus, read_sequences
from structlearn.formats.treebank import read_treebank

__all__ = ["open_corpus", "read_annotations", "read_sequences", "read_treebank"]
