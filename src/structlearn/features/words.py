"""The built-in features of plain words. They assume nothing about the language.

A saved model holds its templates, so these may improve.
"""

from structlearn.features.templates import Cell, Template


def _feature(*cells: tuple[str, int]) -> Template:
    name = "|".join(f"{view}[{offset}]" for view, offset in cells)
    pieces: Template = [f"{name}="]
    for view, offset in cells:
        pieces += [Cell(offset, 0, view), "|"]
    return pieces[:-1]


WORD_TEMPLATES: list[Template] = [
    ["bias"],
    *(_feature((view, 0)) for view in ("text", "long_shape")),
    *(_feature((f"prefix{length}", 0)) for length in range(1, 6)),
    *(_feature((f"suffix{length}", 0)) for length in range(1, 6)),
    *(_feature(("lower", offset)) for offset in range(-2, 3)),
    *(_feature(("shape", offset)) for offset in range(-1, 2)),
    *(_feature((view, offset)) for view in ("ending2", "ending3") for offset in (-1, 1)),
    _feature(("lower", -1), ("lower", 0)),
    _feature(("lower", 0), ("lower", 1)),
    _feature(("shape", -1), ("shape", 0)),
    _feature(("shape", 0), ("shape", 1)),
]
