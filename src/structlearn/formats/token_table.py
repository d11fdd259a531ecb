"""A CSV or TSV file with a token a row, where a column of ids says which rows are a sentence."""

import itertools
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from structlearn.data.documents import Document
from structlearn.data.notes import are_texts, require_note
from structlearn.errors import InputError
from structlearn.formats.base import Format, Request
from structlearn.formats.column_layout import LABEL_HEADINGS, WORD_HEADINGS
from structlearn.formats.csv_table import TableFile, fold, parse_table
from structlearn.formats.parquet import table_lines
from structlearn.formats.plausibility import check_reading, count_up
from structlearn.schemes import is_span_scheme

_SENTENCE_HEADING = re.compile(r"sent(ence)? ?(#|id|idx|index|no\.?|nr|num|number)")
_LABEL_HEADING = re.compile(r"(.* )?(tag|label)s?")
# As pandas, R and databases write an empty cell.
_NO_ID = {"", "NA", "NaN", "nan", "N/A", "<NA>", "None", "null", "NULL"}
_ROLES = ("sentence", "word", "label")


class TokenTableFile(Format):
    """An id may stand on every row of its sentence, or only on the first."""

    name = "table"
    is_writable = False

    def __init__(self, file_name: str, head: list[str], rest: Generator[str, None, None]) -> None:
        super().__init__(file_name, head, rest)
        self._places: dict[str, int] = {}
        self._gives_rows = False
        if not self.is_empty:
            self._table = parse_table(file_name, list(self.lines))

    @classmethod
    def lines_of(cls, path: str | Path, encoding: str) -> Generator[str, None, None]:
        return table_lines(path, encoding)

    @classmethod
    def recognises(cls, file_name: str, lines: list[str], request: Request) -> bool:
        if not any(mark in "".join(lines[:3]) for mark in ",;|\t"):
            return False
        try:
            table = parse_table(file_name, lines)
        except InputError:
            return False
        if _headed_as_ids(table) is not None:
            return True
        if request.notes.get("format") == cls.name:
            ids = _noted(request).get("sentence", "")
            if not table.is_number(ids):
                return ids in table.headings
            return table.width > 1 and _are_ids(table, int(ids), 0)
        is_settled = request.word_column == "0" or request.notes.get("format") == "columns"
        return table.width > 2 and not is_settled and _are_ids(table, 0, 2)

    def choose(self, request: Request, *, labelled: bool) -> None:
        """Uses the columns that the caller named, else the training file's, else the usual ones."""
        if self.is_empty:
            return
        given = (request.sentence_column, request.word_column, request.label_column)
        named = {role: spec for role, spec in zip(_ROLES, given, strict=True) if spec is not None}
        table, noted = self._table, _noted(request)
        if _has_header(table, [*named.values(), *noted.values()], (noted | named).get("sentence")):
            table = table.without_repeated_headers()
            places = {role: table.find(heading) for role, heading in noted.items()}
        else:
            table = table.without_header()
            places = {role: int(at) for role, at in noted.items() if table.is_number(at)}
        places |= {role: table.column(spec) for role, spec in named.items()}
        self._table, self._gives_rows = table, request.template_columns is not None
        self._places = {role: at for role, at in places.items() if at is not None}
        if labelled and table.header and "label" in noted.keys() - self._places.keys():
            named_before = not table.is_number(noted["label"])
            if named_before and not _headed(table, _LABEL_HEADING.fullmatch):
                raise self.no_labels()
        self._take_usual_columns(labelled)
        if labelled and "label" not in self._places:
            raise self.no_labels()
        if len(set(self._places.values())) < len(self._places):
            raise InputError(
                f"the ids, words and labels of {self.file_name} need a column each. Choose them "
                "with `sentence_column=`, `word_column=` and `label_column=`."
            )
        for role in ("sentence", "word"):
            if table.rows and not any(table.cells(self._places[role])):
                raise InputError(
                    f"column {self._places[role]} of {self.file_name} is empty. Choose another "
                    f"with `{role}_column=`."
                )
        if request.template_columns is not None:
            self._check_templates(request.template_columns, labelled)

    def _take_usual_columns(self, labelled: bool) -> None:
        table, places = self._table, self._places
        places.setdefault("sentence", _headed_as_ids(table) or 0)
        if "word" not in places:
            free = self._free_columns()
            # If only numbers are left beside the labels, they are the words.
            free = [at for at in free[:-1] if not _number_tokens(table.cells(at))] or free
            places["word"] = self._sole(
                "word", _headed(table, WORD_HEADINGS.__contains__), free[:1]
            )
        if labelled and "label" not in places and (free := self._free_columns()):
            headed = [at for at in _headed(table, _LABEL_HEADING.fullmatch) if at in free]
            tagged = [at for at in free if table.header and is_span_scheme(set(table.cells(at)))]
            if not set(headed) & set(tagged):
                headed += tagged[-1:]
            places["label"] = self._sole("label", headed, free[-1:])

    def _free_columns(self) -> list[int]:
        table = self._table
        free = (at for at in range(table.width) if at not in self._places.values())
        return [at for at in free if (table.headings[at] if table.header else any(table.cells(at)))]

    def _sole(self, role: str, likely: list[int], otherwise: list[int]) -> int:
        found = [at for at in likely if at not in self._places.values()] or otherwise
        if len(found) != 1:
            choices = f": {', '.join(repr(self._table.headings[at]) for at in found)}" * bool(found)
            raise InputError(
                f"Cannot tell which column of {self.file_name} holds the {role}s. Name it with "
                f"`{role}_column=`{choices}."
            )
        return found[0]

    def _check_templates(self, read: list[int], labelled: bool) -> None:
        if max(read, default=0) >= self._table.width or (
            labelled and self._places["label"] in read
        ):
            raise InputError(
                f"the features read the columns {read}, counting from 0, but {self.file_name} "
                "lacks one of them, or has its labels there."
            )

    def notes(self) -> dict[str, Any]:
        headings = self._table.headings
        return {
            "table": {r: headings[at] if headings else str(at) for r, at in self._places.items()}
        }

    def has_labels(self) -> bool:
        return not self.is_empty and self._table.width > 2

    def no_labels(self) -> InputError:
        return InputError(
            f"{self.file_name} has no labels. Name their column with `label_column=`."
        )

    def check_head(self, head: list[Document], request: Request) -> None:
        check_reading(self.file_name, head, request)

    def read(self, *, labelled: bool) -> Iterator[Document]:
        if self.is_empty:
            return
        word, label = self._places["word"], self._places.get("label", 0)
        if labelled and "" in self._table.cells(label):
            raise self._table.cell_error(label, "", "but every token needs a label.")
        for part in self._sentences():
            rows = [row.cells for row in part.rows]
            # A table's cells lose the spaces around them, which leaves nothing of a space.
            tokens: list[Any] = rows if self._gives_rows else [row[word] or " " for row in rows]
            line = (part.rows or part.source)[0].line
            yield Document(line, tokens, part.cells(label) if labelled else [], part)

    def _sentences(self) -> Iterator[TableFile]:
        """Each with the lines around it that are no tokens, so that they are written again."""
        table, ids = self._table, self._places["sentence"]
        by_line = {row.line: row for row in table.rows}
        # If a blank line comes before every new id, they part the sentences of a document too.
        filled = zip(table.rows, itertools.accumulate(table.cells(ids), _or_above), strict=True)
        starts = {
            below.line: below.line > above.line + 1
            for (above, old), (below, new) in itertools.pairwise(filled)
            if new != old
        }
        blanks_part = all(starts.values())
        part, is_parted = replace(table, source=[], rows=[]), False
        for line in table.source:
            if (row := by_line.get(line.line)) is not None:
                if part.rows and (is_parted or row.line in starts):
                    yield part
                    part = replace(table, source=[], rows=[])
                part.rows.append(row)
            # A second header starts another file.
            is_parted = row is None and (is_parted or blanks_part or bool(line.cells))
            part.source.append(line)
        yield part

    def annotate(self, document: Document, labels: Sequence[Any]) -> str:
        return "".join(document.source.render(list(map(str, labels))))

    def other_columns(self, document: Document) -> dict[str, list[str]]:
        headings = self._table.headings
        return {
            (headings and headings[at]) or f"column{at}": document.source.cells(at)
            for at in range(self._table.width)
            if at not in self._places.values() and any(document.source.cells(at))
        }

    def remarks(self, document: Document) -> Counter[str]:
        return Counter(["ids of sentences"])


def _noted(request: Request) -> dict[str, str]:
    noted = request.notes.get("table", {})
    is_valid = isinstance(noted, dict) and noted.keys() <= set(_ROLES)
    require_note(is_valid and (not noted or are_texts(list(noted.values()))), "table")
    return noted


def _headed(table: TableFile, fits: Any) -> list[int]:
    return [at for at, heading in enumerate(table.headings) if fits(fold(heading))]


def _headed_as_ids(table: TableFile) -> int | None:
    """A column headed just "sentence" holds texts, unless another holds the words."""
    found = _headed(table, _SENTENCE_HEADING.fullmatch)
    if not found and _headed(table, WORD_HEADINGS.__contains__):
        found = _headed(table, "sentence".__eq__)
    return found[0] if found and len(found) < table.width else None


def _has_header(table: TableFile, specs: list[str], ids: str | None) -> bool:
    if _headed_as_ids(table) is not None:
        return True
    if ids is not None and table.is_number(ids):
        first, *others = table.headings[int(ids)], *table.cells(int(ids))[:1]
        if first not in _NO_ID and not count_up([first]) and others and count_up(others):
            return True
    if any(not table.is_number(spec) and table.find(spec) is not None for spec in specs):
        return True
    is_label_heading = _LABEL_HEADING.fullmatch
    return bool(
        _headed(table, lambda cell: cell in LABEL_HEADINGS or is_label_heading(cell))
        and _headed(table, WORD_HEADINGS.__contains__)
    )


def _are_ids(table: TableFile, column: int, n_sentences: int) -> bool:
    """Whether they count up, and enough stand for several rows, as tokens' numbers never do."""
    cells = [table.headings[column], *table.cells(column)]
    filled = list(itertools.accumulate(cells, _or_above))
    return count_up(filled) and sum(n > 1 for n in Counter(filled).values()) >= n_sentences


def _or_above(above: str, cell: str) -> str:
    return above if cell in _NO_ID else cell


def _number_tokens(cells: list[str]) -> bool:
    """Whether each is one more than the last, or starts again."""
    return all(map(str.isdecimal, cells)) and all(
        new == cells[0] or float(new) == float(old) + 1 for old, new in itertools.pairwise(cells)
    )
