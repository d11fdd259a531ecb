"""Tables whose columns are features, each numeric or categorical."""

from dataclasses import dataclass
from typing import Any

from structlearn.cli.tasks.base import Reading
from structlearn.cli.tasks.classify_labels import respell
from structlearn.errors import InputError
from structlearn.formats.csv_header import headed_as_labels, require_header
from structlearn.formats.csv_numbers import read_numbers
from structlearn.formats.csv_table import Table
from structlearn.formats.csv_types import is_numeric, warn_of_letter_case


@dataclass
class FeatureColumns:
    """What a model remembers of such a table."""

    numeric: list[str]
    categorical: dict[str, set[str]]
    """The values of each column that a saved model knows."""
    label: str | None = None
    delimiter: str | None = None
    decimal_mark: str | None = None

    @property
    def sole_heading(self) -> str | None:
        names = [*self.numeric, *self.categorical]
        return names[0] if len(names) == 1 else None

    def notes(self) -> dict[str, Any]:
        """The names and their types are saved with the encoder."""
        return {"label": self.label, "delimiter": self.delimiter, "decimal_mark": self.decimal_mark}

    def read(self, table: Table, settled: dict[int, str] | None = None) -> dict[str, list[Any]]:
        """X. Columns go by name, so their order is free and others are ignored."""
        places = {name: _place(table, name) for name in (*self.numeric, *self.categorical)}
        # Another delimiter means another program, or other regional settings.
        usual = self.decimal_mark if table.dialect.delimiter == self.delimiter else None
        numbers, mark = read_numbers(table, [places[name] for name in self.numeric], usual, settled)
        if self.delimiter is None:
            self.delimiter, self.decimal_mark = table.dialect.delimiter, mark
        return {
            name: numbers[i] if i in numbers else _categories(table, i, self.categorical[name])
            for name, i in places.items()
        }

    def label_column(self, table: Table, reading: Reading) -> int:
        features = [_place(table, name) for name in (*self.numeric, *self.categorical)]
        return find_label_column(table, reading, self.label, features)


def learn_columns(table: Table, reading: Reading) -> FeatureColumns:
    require_header(table)
    table = table.without_repeated_headers()
    label = find_label_column(table, reading, None, [])
    features = [i for i in used_columns(table) if i != label]
    if not features:
        raise InputError(
            f"{table.name} has no column besides its labels. Separate columns with commas, "
            "semicolons or tabs."
        )
    for column in [*features, label]:
        if not table.headings[column]:
            raise table.header_error(f"column {column} has no heading. Give it one, or delete it.")
    numeric = {column: is_numeric(table, column) for column in features}
    return FeatureColumns(
        numeric=[table.headings[i] for i in features if numeric[i]],
        categorical={table.headings[i]: set() for i in features if not numeric[i]},
        label=table.headings[label],
    )


def used_columns(table: Table) -> list[int]:
    """Not blank columns, nor a first one without a heading: pandas and R number rows there."""
    if table.header is None:
        return [i for i in range(table.width) if any(table.cells(i))]
    return [i for i, name in enumerate(table.headings) if name or (i and any(table.cells(i)))]


def find_label_column(
    table: Table, reading: Reading, trained_on: str | None, features: list[int]
) -> int:
    """The user's word comes first, then the training file's heading, then custom."""
    if reading.label_column is not None:
        column = table.column(reading.label_column)
        if column in features:
            raise InputError(
                f"column {reading.label_column} of {table.name} is a feature, so it cannot hold "
                "the labels. Columns count from 0."
            )
        return column
    if trained_on and (found := table.find(trained_on)) is not None:
        return found
    others = [i for i in used_columns(table) if i not in features]
    headed = [i for i in headed_as_labels(table) if i in others]
    if len(headed) == 1:
        return headed[0]
    if others and not trained_on:
        return others[-1]
    wanted = f"column {trained_on!r} for the labels" if trained_on else "column of labels"
    raise InputError(f"{table.name} has no {wanted}. Add it, or name it with --label-column.")


def _place(table: Table, name: str) -> int:
    column = table.find(name)
    if column is None:
        raise table.header_error(
            f"the model needs a column headed {name!r}, but the header has {table.list_headings()}."
        )
    return column


def _categories(table: Table, column: int, known: set[str]) -> list[str]:
    """A model trained in Python knows the categories 1.0 and True as 1."""
    warn_of_letter_case(table, column, known)
    cells = table.cells(column)
    if not known:
        return cells
    if known <= {"0", "1"}:
        cells = [{"false": "0", "true": "1"}.get(cell.lower(), cell) for cell in cells]
    return respell(cells, sorted(known))
