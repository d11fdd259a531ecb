"""Parquet, as the lines of the text formats that hold the same: JSON Lines, or CSV."""

import contextlib
import csv
import io
import json
import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

from structlearn.data.notes import are_texts
from structlearn.errors import InputError
from structlearn.formats.base import Request
from structlearn.formats.json_lines import IGNORED, JsonLinesFile
from structlearn.formats.text import STANDARD_INPUT, line_error, read_lines

_ROWS_AT_ONCE = 1000


class ParquetFile(JsonLinesFile):
    """A row for each sequence. Predictions are written as JSON Lines."""

    name = "parquet"
    suffixes = (".parquet",)
    is_writable = False

    @classmethod
    def lines_of(cls, path: str | Path, encoding: str) -> Generator[str, None, None]:
        return (json.dumps(row, ensure_ascii=False, default=str) for row in _rows(path, IGNORED))

    def choose(self, request: Request, *, labelled: bool) -> None:
        if not self.is_empty and is_flat(self.file_name):
            raise InputError(
                f"{self.file_name} has no lists of tokens. If it has a token a row, name the ids "
                "of its sentences with `sentence_column=`; for a table of examples, use "
                "`task='classify'`."
            )
        super().choose(request, labelled=labelled)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        return False


def is_flat(path: str | Path) -> bool:
    """Whether its first row has no list, and so cannot be a sequence."""
    with contextlib.closing(_rows(path, None)) as rows:
        return not any(isinstance(cell, list) for cell in next(rows, {}).values())


def table_lines(path: str | Path, encoding: str) -> Generator[str, None, None]:
    """The lines of a text file, or those of a Parquet file as CSV."""
    if not str(path).lower().endswith(ParquetFile.suffixes):
        yield from read_lines(path, encoding)
        return
    for number, row in enumerate(_rows(path, None)):
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="")
        if number == 0:
            writer.writerow(row)
            text.write("\n")
        writer.writerow(row.values())
        yield from re.split("\r\n|\r|\n", text.getvalue())


def _rows(path: str | Path, unknown: Any) -> Generator[dict[str, Any], None, None]:
    """Classes have their names, and `unknown` stands for a negative one."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            f"Reading {path} needs PyArrow: pip install 'structlearn[parquet]'"
        ) from None
    if str(path) == STANDARD_INPUT:
        raise InputError("Parquet is read from its end, so give a file, not standard input.")
    try:
        # Opened here, since PyArrow would take some names for addresses.
        with Path(path).open("rb") as binary, parquet.ParquetFile(binary) as file:
            classes = _class_names(file.schema_arrow.metadata or {})
            rows = (row for batch in file.iter_batches(_ROWS_AT_ONCE) for row in batch.to_pylist())
            for number, row in enumerate(rows, start=1):
                for key in classes.keys() & row.keys():
                    try:
                        row[key] = _named(row[key], classes[key], unknown)
                    except IndexError:
                        problem = (
                            f"{key!r} has a class beyond the file's {len(classes[key])} names."
                        )
                        raise line_error(str(path), number, problem) from None
                yield row
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(f"{path} is damaged, cut short or not Parquet: {error}") from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    """By column, as Hugging Face's datasets notes them."""
    try:
        features = dict(json.loads(metadata[b"huggingface"])["info"]["features"])
    except (LookupError, TypeError, ValueError):
        return {}
    found = {key: _names_in(feature) for key, feature in features.items()}
    return {key: names for key, names in found.items() if are_texts(names)}


def _names_in(feature: Any) -> Any:
    if isinstance(feature, list) and len(feature) == 1:
        feature = feature[0]
    elif isinstance(feature, dict):
        feature = feature.get("feature", feature)
    return feature.get("names") if isinstance(feature, dict) else None


def _named(value: Any, names: list[str], unknown: Any) -> Any:
    if isinstance(value, list):
        return [_named(item, names, unknown) for item in value]
    if type(value) is not int:
        return value
    return names[value] if value >= 0 else unknown
