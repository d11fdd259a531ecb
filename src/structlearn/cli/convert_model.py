"""The work of `convert` on a model."""

from structlearn.cli.messages import say
from structlearn.cli.training import check_output
from structlearn.errors import InputError
from structlearn.formats.detection import format_by_suffix
from structlearn.storage.model_file import FORMATS, format_by_name, load_model, save_model

_CORPUS_SUFFIXES = dict.fromkeys((".conll", ".tsv", ".txt"), "text")


def convert_model(source: str, target: str, to: str, others: list[str], *, quiet: bool) -> None:
    """`others` are the options for corpora that were given."""
    if others:
        raise InputError(f"{source} is a model, and {others[0]} applies only to a corpus")
    if to not in ("auto", *FORMATS):
        raise InputError(f"{source} is a model, so --to must be {' or '.join(FORMATS)}, not {to!r}")
    if target == "-":
        raise InputError(f"{source} is a model, which is not text. Name a file to write.")
    if target.lower().endswith(".gz"):
        raise InputError(f"{source} is a model, and a gzipped one could not be opened")
    if to == "auto" and format_by_suffix(target, _CORPUS_SUFFIXES):
        raise InputError(
            f"{source} is a model, but {target} is named like a corpus. `structlearn inspect` "
            "shows weights as text."
        )
    output = check_output(target, [source])
    to = format_by_name(output) if to == "auto" else to
    save_model(load_model(source), output, to)
    if not quiet:
        say(f"Wrote the model to {output}, in the format {to}.")
