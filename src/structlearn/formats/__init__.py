"""Readers and writers of corpus files and model files."""

from structlearn.formats.corpus import open_corpus
from structlearn.formats.sequences import read_sequences
from structlearn.formats.treebank import read_treebank

__all__ = ["open_corpus", "read_sequences", "read_treebank"]
