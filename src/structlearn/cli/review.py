"""The command `review`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from structlearn.cli.options import File, ReadingOptions, SolvingOptions, TrainingOptions, sharing
from structlearn.errors import InputError

_UNUSED = (
    *("task", "template", "feature_columns", "projective", "constraints", "scoring", "cost"),
    *("class_weight", "decode", "scheduler", "unknown", "order", "sublabels"),
)


@sharing(TrainingOptions, SolvingOptions, ReadingOptions, without=_UNUSED)
def review(
    file: File,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Take FILE as unlabelled, and rank it by this."),
    ] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many texts to show.")] = 20,
    cv: Annotated[int, Option(min=2, metavar="N", help="The number of folds.")] = 10,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each text, which predict can read.")
    ] = False,
    **options: Any,
) -> None:
    """Show the texts whose labels are likeliest to be wrong, or with --model, those to label next.

    For entities in raw text. Without --model, it cross-validates on FILE, under train's options.
    """
    import structlearn
    from structlearn.cli.arguments import configure
    from structlearn.features import Embeddings
    from structlearn.files.entities import EntityFiles
    from structlearn.files.registry import for_model

    given = dict.fromkeys(_UNUSED) | options | {"file": file, "task": EntityFiles.name}
    files, estimator = configure(given)
    if model is not None:
        moved = Embeddings(x) if (x := options["embeddings"]) else None
        estimator = structlearn.load(model, features=moved)
        files = for_model(estimator, files.reading)
    if not isinstance(files, EntityFiles):
        raise InputError(f"review takes a model of `task='extract'`, and {model} is not one")
    documents = files.documents(file, labelled=model is None)
    texts, spans = [x.text for x in documents], [x.spans for x in documents]
    findings = structlearn.review(estimator, texts, None if model else spans, cv=cv)
    for finding in findings[:top]:
        print((_as_json if as_json else _as_text)(finding, documents[finding.example]))


def _as_json(finding: Any, document: Any) -> str:
    fields = {name: getattr(finding, name) for name in ("score", "doubted", "predicted")}
    head = {"example": finding.example + 1} | _place(document) | {"text": document.text}
    return json.dumps(head | fields)


def _place(document: Any) -> dict[str, Any]:
    """A text's number is no help in a folder, or once some records have been left out."""
    named = {key: document.source[key] for key in ("file", "line", "id") if key in document.source}
    return named if "file" in named else {"line": document.line} | named


def _as_text(finding: Any, document: Any) -> str:
    from structlearn._text import printable
    from structlearn.explaining.highlighting import excerpt

    unsure = min(finding.predicted, key=lambda entity: entity[3], default=(0,))
    place = printable(", ".join(f"{key} {value}" for key, value in _place(document).items()))
    at = (finding.doubted or unsure)[0]
    lines = [f"text {finding.example + 1}: {finding.score:.2f} ({place})"]
    if finding.doubted:
        lines.append(f"  labelled   {excerpt(document.text, document.spans, at)}")
    return "\n".join([*lines, f"  predicted  {excerpt(document.text, finding.predicted, at)}\n"])
