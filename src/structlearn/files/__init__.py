"""What the commands do with files, for Python too. Nothing here imports scikit-learn."""

from structlearn.files.conversion import convert
from structlearn.files.using import annotate, evaluate, explain, read, read_table

__all__ = ["annotate", "convert", "evaluate", "explain", "read", "read_table"]
