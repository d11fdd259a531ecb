"""Rewrites the tables of choosing.md from the code: python -m docs.make_tables"""

import re
from pathlib import Path

from structlearn.losses import LOSSES
from structlearn.objective.objective import Penalty
from structlearn.solvers import SOLVERS

PAGE = Path(__file__).with_name("choosing.md")
PENALTIES = {"none": Penalty(), "L1": Penalty(l1=1), "L2": Penalty(l2=1), "both": Penalty(1, 1)}


def _table(headings, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def properties():
    names = ["convex", "continuous", "smooth", "cost_aware"]
    rows = [
        [f"`{name}`", *("yes" if getattr(loss, key) else "no" for key in names)]
        for name, loss in LOSSES.items()
    ]
    return _table(["Loss", "Convex", "Continuous", "Smooth", "Cost-aware"], rows)


def combinations():
    def cell(solver, loss):
        valid = [name for name, penalty in PENALTIES.items() if not solver.refusal(loss, penalty)]
        return "any" if len(valid) == len(PENALTIES) else ", ".join(valid)

    rows = [
        [f"`{name}`", *(cell(solver, loss) for loss in LOSSES.values())]
        for name, solver in SOLVERS.items()
    ]
    return _table(["Solver", *(f"`{name}`" for name in LOSSES)], rows)


def settings():
    def row(name, solver):
        options = ", ".join(f"`{key}={value}`" for key, value in solver.options.items())
        return [
            f"`{name}`",
            f"{solver.max_iter:,}",
            str(solver.patience),
            "yes" if solver.incremental else "no",
            options,
        ]

    headings = ["Solver", "`max_iter`", "Patience", "`partial_fit`", "`solver_options`"]
    return _table(headings, [row(*item) for item in SOLVERS.items()])


def page():
    text = PAGE.read_text("utf-8")
    for table in (properties, combinations, settings):
        mark = f"<!-- {table.__name__} -->\n"
        text = re.sub(re.escape(mark) + r"(\|.*\n)*", mark + table(), text)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
