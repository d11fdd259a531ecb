"""The commands `inspect` and `explain`."""

import json
from typing import Annotated

from typer import Option

from structlearn.cli.options import Encoding, File, LabelColumn, ModelFile, WordColumn


def inspect(
    model: ModelFile,
    top: Annotated[
        int, Option(min=1, metavar="N", help="How many of the highest, and of the lowest.")
    ] = 10,
    label: Annotated[str | None, Option(help="Only the weights of this label.")] = None,
    containing: Annotated[
        str, Option(metavar="TEXT", help="Only the features whose names have this text.")
    ] = "",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List a model's highest and lowest weights and transitions."""
    from structlearn.explaining.weights import inspect_model
    from structlearn.storage.model_file import load_model

    loaded = load_model(model)
    saved = loaded.notes.get("estimator")
    trained_by = saved.get("class") if isinstance(saved, dict) else None
    inspection = inspect_model(loaded, trained_by, top, label, containing)
    print(json.dumps(inspection.to_dict(), indent=2) if as_json else inspection)


def explain(
    model: ModelFile,
    file: File,
    example: Annotated[
        list[int] | None,
        Option(min=1, metavar="N", help="Only this sentence or row, from 1. May be repeated."),
    ] = None,
    top: Annotated[
        int, Option(min=1, metavar="N", help="How many shares to show for each token or row.")
    ] = 5,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each example, with all its shares.")
    ] = False,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Show each feature's share in the predictions for a file."""
    from structlearn.cli.explain_run import explanations
    from structlearn.cli.tasks import Reading, saved_task

    task, loaded = saved_task(model, Reading(encoding, word_column, label_column))
    for number, explanation in explanations(task, loaded, file, set(example or ()), top):
        if as_json:
            print(json.dumps({"example": number} | explanation.to_dict()))
        else:
            print(f"example {number}\n{explanation}\n")
