"""Tables whose columns are features, each of numbers, categories or texts."""

import functools
from dataclasses import dataclass
from typing import Any

from structlearn.data.cells import Percentage, require_unit
from structlearn.data.column_kinds import Category, Kind, Text
from structlearn.errors import InputError
from structlearn.features.table_columns import has_percentages
from structlearn.files.base import Reading
from structlearn.files.labels import respell
from structlearn.formats.csv_columns import kind_in_file, read_numbers, warn_of_letter_case
from structlearn.formats.csv_header import headed_as_labels
from structlearn.formats.csv_table import TableFile, fold


@dataclass
class FeatureColumns:
    """What a model remembers of such a table."""

    numeric: list[str]
    categorical: dict[str, set[str]]
    """The values of each column that a saved model knows."""
    texts: list[str]
    percentages: list[str]
    label: str | None = None
    delimiter: str | None = None
    decimal_mark: str | None = None
    unused: str = ""
    """For the summary: the training file's columns that would give its labels away."""

    @property
    def names(self) -> list[str]:
        return [*self.numeric, *self.categorical, *self.texts]

    @property
    def sole_heading(self) -> str | None:
        return self.names[0] if len(self.names) == 1 else None

    def describe(self) -> str:
        counts = [f"{len(self.numeric):,} numeric", f"{len(self.categorical):,} categorical"]
        counts += [f"{len(self.texts):,} text"] if self.texts else []
        unused = f", without {self.unused}" if self.unused else ""
        return f"{', '.join(counts[:-1])} and {counts[-1]} columns{unused}"

    def notes(self) -> dict[str, Any]:
        """The names and their types are saved with the encoder."""
        return {"label": self.label, "delimiter": self.delimiter, "decimal_mark": self.decimal_mark}

    def read(
        self, table: TableFile, reading: Reading, settled: dict[int, str] | None = None
    ) -> dict[str, list[Any]]:
        """X. Columns go by name, so their order is free and others are ignored."""
        places = self._places(table, reading)
        # Another delimiter means another program, or other regional settings.
        usual = self.decimal_mark if table.dialect.delimiter == self.delimiter else None
        numbers, mark = read_numbers(table, [places[name] for name in self.numeric], usual, settled)
        percentages = set(self.percentages)
        for name in self.numeric:
            place, in_percent = places[name], name in percentages
            require_unit(table.cells(place), in_percent, functools.partial(table.cell_error, place))
            if in_percent:
                numbers[place] = list(map(Percentage, numbers[place]))
        if self.delimiter is None:
            self.delimiter, self.decimal_mark = table.dialect.delimiter, mark
        return (
            {name: numbers[places[name]] for name in self.numeric}
            | {
                name: _categories(table, places[name], known)
                for name, known in self.categorical.items()
            }
            | {name: list(map(Text, table.cells(places[name]))) for name in self.texts}
        )

    def _places(self, table: TableFile, reading: Reading) -> dict[str, int]:
        places = {}
        if reading.word_column is not None and len(self.texts) == 1:
            places[self.texts[0]] = table.column(reading.word_column)
        return places | {name: _place(table, name) for name in self.names if name not in places}

    def label_column(self, table: TableFile, reading: Reading) -> int:
        features = list(self._places(table, reading).values())
        return find_label_column(table, reading, self.label, features)


def learn_columns(table: TableFile, reading: Reading, word: int | None = None) -> FeatureColumns:
    """The column `word` holds texts, whatever they look like."""
    table = table.without_repeated_headers()
    label = find_label_column(table, reading, None, [] if word is None else [word])
    features = [i for i in used_columns(table) if i != label]
    if not features:
        raise InputError(
            f"{table.name} has no column besides its labels. Separate columns with commas, "
            "semicolons or tabs."
        )
    for column in [*features, label]:
        if not table.headings[column]:
            raise table.header_error(f"column {column} has no heading. Give it one, or delete it.")
    names: dict[Kind, list[str]] = {kind: [] for kind in Kind}
    for column in features:
        kind = Kind.TEXTS if column == word else _kind(table, column, label)
        names[kind].append(table.headings[column])
    if len(names[Kind.IDS]) == len(features):
        raise InputError(f"{table.name} has no column besides its labels and ids.")
    categorical: dict[str, set[str]] = {name: set() for name in names[Kind.CATEGORIES]}
    return FeatureColumns(
        names[Kind.NUMBERS],
        categorical,
        names[Kind.TEXTS],
        [name for name in names[Kind.NUMBERS] if has_percentages(table.cells(_place(table, name)))],
        table.headings[label],
        unused=", ".join(map(repr, names[Kind.IDS])),
    )


def _kind(table: TableFile, column: int, label: int) -> Kind:
    """A column such as `label_text` or `label_id` may be the labels under other names."""
    if fold(table.headings[column]).split()[:1] == fold(table.headings[label]).split()[:1]:
        pairs = set(zip(table.cells(column), table.cells(label), strict=True))
        if len(pairs) == len(dict(pairs)) == len(set(table.cells(label))):
            return Kind.IDS
    return kind_in_file(table, column)


def used_columns(table: TableFile) -> list[int]:
    """Not blank columns, nor a first one without a heading: pandas and R number rows there."""
    if table.header is None:
        return [i for i in range(table.width) if any(table.cells(i))]
    return [i for i, name in enumerate(table.headings) if name or (i and any(table.cells(i)))]


def find_label_column(
    table: TableFile, reading: Reading, trained_on: str | None, features: list[int]
) -> int:
    """Uses the column that the caller named, else the training file's, else the usual one."""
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
    others = sorted(set(used_columns(table)).difference(features))
    headed = [i for i in headed_as_labels(table) if i in others]
    if len(headed) == 1:
        return headed[0]
    if others and not trained_on:
        return others[-1]
    wanted = f"column {trained_on!r} for the labels" if trained_on else "column of labels"
    raise InputError(f"{table.name} has no {wanted}. Add it, or name it with `label_column=`.")


def _place(table: TableFile, name: str) -> int:
    column = table.find(name)
    if column is None:
        raise table.header_error(
            f"the model needs a column headed {name!r}, but the header has {table.list_headings()}."
        )
    return column


def _categories(table: TableFile, column: int, known: set[str]) -> list[str]:
    """A model trained in Python knows the categories 1.0 and True as 1."""
    cells = table.cells(column)
    if not known:
        warn_of_letter_case(table, column, known)
        return list(map({cell: Category(cell) for cell in set(cells)}.__getitem__, cells))
    if known <= {"0", "1"}:
        cells = [{"false": "0", "true": "1"}.get(cell.lower(), cell) for cell in cells]
    return respell(cells, sorted(known))
