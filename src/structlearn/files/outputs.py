"""The files that are written: checks before the work, and models."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable
from structlearn.model import Model
from structlearn.storage.model_file import format_by_name, save_model


def check_output(name: str | Path, sources: list[Any]) -> Path:
    output = Path(name)
    if str(name) == "-" or str(name).endswith(("/", os.sep)):
        raise InputError(f"cannot write {name}: give a file's name")
    check_writable(output)
    for source in filter(None, sources):
        if output.exists() and Path(source).exists() and output.samefile(source):
            raise InputError(f"writing {output} would destroy the input {source}")
    return output


def write_model(model: Model, path: Path, model_format: str | None = None) -> None:
    """CRFsuite's labels are text, so there a file's integers become text again."""
    if (model_format or format_by_name(path)) == "crfsuite" and model.notes.get("numbered_labels"):
        model = dataclasses.replace(model, labels=list(map(str, model.labels)))
    save_model(model, path, model_format)
