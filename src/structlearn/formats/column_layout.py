"""How the lines of a CoNLL-style column file split into sentences and cells."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from structlearn.errors import InputError
from structlearn.formats.text import line_error

BLANKS = " \t"

_DOCUMENT_START = re.compile(r"[ \t]*-DOCSTART-([ \t]|$)")
# `# sent_id = 7` is no token whatever the separator, even if it has as many words as a row.
_METADATA = re.compile(r"# ?\w[\w.]*( \w+)? = ")
_SPACE_TOKEN = re.compile(" +\t")
_BREAKS_A_CELL = re.compile("[\t\n\r\0]")
_FOREIGN_SEPARATORS = {",": "commas", ";": "semicolons", "|": "vertical bars"}
WORD_HEADINGS = {"word", "words", "token", "tokens", "form", "text"}
LABEL_HEADINGS = {"label", "labels", "tag", "tags", "pos", "upos", "ner", "chunk", "entity"}
# Fewer rows than this may all start with a phrase, such as "New York", by chance.
_ROWS_THAT_RULE_OUT_PHRASES = 5


@dataclass(slots=True)
class Sentence:
    """One block of a corpus file."""

    line: int
    """The number of its first line, counting from 1."""
    rows: list[list[str]] = field(default_factory=list)
    """The cells of each token. Empty if the block has only comments or -DOCSTART-."""
    other_lines: list[tuple[int, str]] = field(default_factory=list)
    """Each line that is not a token, with the number of tokens before it."""

    def keep(self, line: str) -> None:
        """Remember a line that is not a token, to write it again in the same place."""
        self.other_lines.append((len(self.rows), line.rstrip(BLANKS)))

    def join(self, token_lines: Iterable[str]) -> str:
        """The block as text, with these lines for its tokens and a blank line after it."""
        lines = list(token_lines)
        for n_inserted, (n_tokens_before, line) in enumerate(self.other_lines):
            lines.insert(n_tokens_before + n_inserted, line)
        return "\n".join(lines) + "\n\n"

    def with_column(self, column: int, labels: Sequence[str], separator: str) -> str:
        """The block as text, with the labels in place of one column."""
        pairs = zip(self.rows, labels, strict=True)
        return self.join(separator.join([*row[:column], x, *row[column + 1 :]]) for row, x in pairs)


@dataclass(frozen=True)
class ColumnLayout:
    """How the lines of one file split into cells."""

    name: str
    n_columns: int
    tab_separated: bool
    last_cells: frozenset[str] = frozenset()
    """Values of the last column in the first rows, which vouch for a row typed with spaces."""
    opens_with_comments: bool = False
    """Whether a line such as `# id 7<tab>domain=en` comes before each sentence."""
    file_format = "columns"
    column_names = ()

    def read(self, lines: Iterable[str]) -> Iterator[Sentence]:
        """Group the lines into sentences, checking every row."""
        separator = "\t" if self.tab_separated else " "
        other_blank = " " if self.tab_separated else "\t"
        sentence = None
        for number, line in enumerate(lines, start=1):
            is_blank = not line.strip(BLANKS)
            starts_document = "-DOCSTART-" in line and _DOCUMENT_START.match(line)
            if sentence is not None and (is_blank or (starts_document and sentence.rows)):
                yield sentence
                sentence = None
            if is_blank:
                continue
            if sentence is None:
                sentence = Sentence(number)
            if starts_document or (line[0] == "#" and self._is_comment(line, sentence)):
                sentence.keep(line)
                continue
            cells = line.split(separator)
            if len(cells) != self.n_columns or other_blank in line or "" in cells:
                cells = self._split_untidy_row(number, line)
            sentence.rows.append(cells)
        if sentence is not None:
            yield sentence

    def render(self, sentence: Sentence, labels: Sequence[str], label_column: int) -> str:
        """The sentence with the labels as a new last column. No column is replaced."""
        rows = zip(sentence.rows, labels, strict=True)
        return sentence.join(self.separator.join([*cells, label]) for cells, label in rows)

    def check_label(self, label: str) -> None:
        """Refuse a label that would not read back as the same single cell."""
        check_label(label)
        if " " in label and self._writes_spaces:
            raise InputError(
                f"Cannot write the label {label!r}: it holds a space, and spaces separate "
                f"the columns of {self.name}. Separate them with tabs instead."
            )

    @property
    def separator(self) -> str:
        """What is written between cells."""
        return " " if self._writes_spaces else "\t"

    @property
    def _writes_spaces(self) -> bool:
        # A file of bare words has no separator yet, and tabs can carry more labels.
        return not self.tab_separated and self.n_columns > 1

    def _is_comment(self, line: str, sentence: Sentence) -> bool:
        is_first = not (sentence.rows or sentence.other_lines)
        if self.opens_with_comments and is_first and _may_be_opening(line, self.last_cells):
            return True
        if not self.tab_separated:
            return _METADATA.match(line) is not None
        # Spreadsheets pad a comment with tabs, but "#tag<tab>" is a token that lacks its label.
        return "\t" not in (line.rstrip(BLANKS) if line.startswith("# ") else line)

    def _split_untidy_row(self, number: int, line: str) -> list[str]:
        cells = split_on_tabs(line) if self.tab_separated else _split_on_blanks(line)
        if len(cells) == self.n_columns:
            return cells
        # "York B-LOC" is a row typed with a space, but "New York" is a token without its label.
        words = _split_on_blanks(line)
        if len(words) == self.n_columns and words[-1] in self.last_cells:
            return words
        # A token that is a space leaves a row that starts with it and the separator.
        if len(cells) == self.n_columns - 1 and (
            _SPACE_TOKEN.match(line) or (line.startswith("  ") and words[-1] in self.last_cells)
        ):
            return [" ", *cells]
        kind = "tab-separated column" if self.tab_separated else "column"
        raise line_error(
            self.name,
            number,
            f"expected {self.n_columns} {kind}{'s' * (self.n_columns != 1)} as in the other rows, "
            f"found {len(cells)} in {line[:80]!r}. {self._advice(line)}",
        )

    def _advice(self, line: str) -> str:
        if line.startswith("#") and not self.tab_separated:
            return (
                "In a file separated by spaces, # is a token: delete the line if it is a comment."
            )
        return (
            "Each line must hold one token, with no cell left empty (write _). "
            "Delete the line if it is a title, header or note."
        )


def split_on_tabs(line: str) -> list[str]:
    """The cells that are not empty, without the spaces around them."""
    return [cell for padded in line.split("\t") if (cell := padded.strip(" "))]


def is_cell(text: str) -> bool:
    """Whether it reads back as it is from between tabs."""
    return bool(text) and text == text.strip(" ") and not _BREAKS_A_CELL.search(text)


def check_label(label: str) -> None:
    """Refuse a label that even a tab-separated file cannot hold."""
    if not is_cell(label):
        raise InputError(
            f"Cannot write the label {label!r}: a cell cannot be empty, start or end with a "
            "space, or hold a tab, line break or NUL. Rename the label and train again."
        )


def may_be_row(line: str) -> bool:
    """Whether the line is a token whatever the file's separator turns out to be."""
    text = line.strip(BLANKS)
    may_be_comment = text.startswith("#") and "\t" not in text
    return bool(text) and not may_be_comment and not _DOCUMENT_START.match(text)


def infer_layout(name: str, head: Sequence[str]) -> ColumnLayout:
    """Work out separator and width from the first lines of a file.

    The majority decides, so that an error blames the odd line, even when that is the first.
    """
    comments = _opening_comments(head)
    numbered_rows = [pair for pair in _sample_rows(head) if pair[0] not in comments]
    lines = [line for _, line in numbered_rows]
    if not lines:
        return ColumnLayout(name, n_columns=0, tab_separated=False)
    tab_separated = _is_tab_separated(lines)
    split = split_on_tabs if tab_separated else _split_on_blanks
    rows = [split(line) for line in lines]
    n_columns = _usual_width([row for row in rows if len(row) > 1 or not tab_separated])
    _refuse_csv(name, lines, rows)
    _refuse_header(name, numbered_rows[0][0], rows)
    last_cells = frozenset(row[-1] for row in rows if len(row) == n_columns)
    return ColumnLayout(name, n_columns, tab_separated, last_cells, bool(comments))


def _opening_comments(head: Sequence[str]) -> set[int]:
    """Their line numbers, if most sentences open with a # line that ends as no token does."""
    pairs = enumerate(itertools.pairwise(["", *head]), start=1)
    firsts = {n: line for n, (above, line) in pairs if line.strip() and not above.strip()}
    rows = [line for line in head if may_be_row(line) and not line.startswith("#")]
    last_cells = frozenset(_split_on_blanks(line)[-1] for line in rows)
    found = {n: line for n, line in firsts.items() if _may_be_opening(line, last_cells)}
    # A single one could be the token #, unless its tabs set it apart.
    widths = {1, *(len(split_on_tabs(line)) for line in rows)}
    is_clear = len(found) > 1 or any(len(split_on_tabs(x)) not in widths for x in found.values())
    return set(found) if rows and is_clear and 2 * len(found) > len(firsts) else set()


def _may_be_opening(line: str, last_cells: frozenset[str]) -> bool:
    return line.startswith(("# ", "#\t")) and _split_on_blanks(line)[-1] not in last_cells


def _sample_rows(head: Sequence[str]) -> list[tuple[int, str]]:
    numbered = list(enumerate(head, start=1))
    return [(number, line) for number, line in numbered if may_be_row(line)] or [
        # With no tabs in sight, lines such as `# # I-NP` are tokens.
        (number, line)
        for number, line in numbered
        if line.lstrip(BLANKS).startswith("#") and not _METADATA.match(line)
    ]


def _split_on_blanks(line: str) -> list[str]:
    # Not str.split(), which also splits on non-breaking and other Unicode spaces.
    return [cell for cell in line.replace("\t", " ").split(" ") if cell]


def _usual_width(rows: Sequence[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _is_tab_separated(lines: Sequence[str]) -> bool:
    rows = [split_on_tabs(line) for line in lines]
    rows_with_tabs = [row for row in rows if len(row) > 1]
    if 2 * len(rows_with_tabs) < len(rows):
        return False
    if len({len(_split_on_blanks(line)) for line in lines}) > 1:
        return True
    # Spaces that make every row equally wide are separators, unless that could be chance.
    width = _usual_width(rows_with_tabs)
    is_mixed = sum(len(row) != width for row in rows) > 1
    is_pasted = len(rows) >= _ROWS_THAT_RULE_OUT_PHRASES and all(" " in row[0] for row in rows)
    return not (is_mixed or is_pasted)


def _refuse_csv(name: str, lines: Sequence[str], rows: Sequence[list[str]]) -> None:
    """Stop a CSV file from passing as a file of bare words, or as words with marks attached."""
    if len(rows) < 2:
        return
    for mark, plural in _FOREIGN_SEPARATORS.items():
        if _nearly_all([_is_separated_by(mark, row) for row in rows]):
            raise InputError(
                f"{name} seems to be separated by {plural}, as in {lines[0][:80]!r}. "
                "Save it with tabs or spaces between the columns; or name the column that says "
                "which sentence a row is in, with `sentence_column=`; or, for a table of examples, "
                "use `task='classify'`."
            )
    if _nearly_all([any(map(_is_quoted, row)) for row in rows]):
        raise InputError(
            f"{name} has quotation marks around its cells, as in {lines[0][:80]!r}. "
            "Save it without them."
        )


def _nearly_all(votes: Sequence[bool]) -> bool:
    return sum(votes) >= 0.8 * len(votes)


def _is_separated_by(mark: str, row: Sequence[str]) -> bool:
    if row[0] == mark:
        return False
    return mark in row[0] if len(row) == 1 else row[0].endswith(mark) or row[1] == mark


def _is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'


def _refuse_header(name: str, number: int, rows: Sequence[list[str]]) -> None:
    """Stop a header as wide as the rows from passing as a token."""
    first, *others = rows
    seen_later = {cell for row in others for cell in row}
    names_words = any(cell.lower() in WORD_HEADINGS for cell in first)
    names_labels = any(cell.lower() in LABEL_HEADINGS and cell not in seen_later for cell in first)
    if others and names_words and names_labels:
        raise line_error(
            name,
            number,
            f"{' '.join(first)[:80]!r} looks like a header. Column files have none: "
            "delete the line, and choose columns by number. If a column says which sentence a "
            "row is in, name it with `sentence_column=` instead.",
        )
