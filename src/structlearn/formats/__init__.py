"""Readers and writers of corpora and tables, one module a format. Nothing here needs Numba."""

from structlearn.formats.annotations import read_annotations
from structlearn.formats.documents import as_conllu, read_documents
from structlearn.formats.sequences import open_corpus, read_sequences
from structlearn.formats.treebank import read_treebank

__all__ = [
    "as_conllu",
    "open_corpus",
    "read_annotations",
    "read_documents",
    "read_sequences",
    "read_treebank",
]
