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


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def properties():
    def row(key):
        names = [name for name, loss in LOSSES.items() if getattr(loss, key)]
        return [
            key.replace("_", "-").capitalize(),
            _names(names) if LOSSES.keys() - names else "All",
        ]

    return _table(
        ["Property", "Losses"], map(row, ["convex", "continuous", "smooth", "cost_aware"])
    )


def combinations():
    def row(name, solver):
        valid = {
            loss: tuple(
                key for key, own in PENALTIES.items() if not solver.refusal(LOSSES[loss], own)
            )
            for loss in LOSSES
        }
        # A row can only show penalties that are the same for all the solver's losses.
        [penalties] = set(valid.values()) - {()}
        return [
            f"`{name}`",
            _names(loss for loss in LOSSES if valid[loss]),
            "any" if len(penalties) == len(PENALTIES) else ", ".join(penalties),
            f"{solver.max_iter:,}",
            str(solver.patience),
            "yes" if solver.incremental else "no",
            _names(f"{key}={value}" for key, value in solver.options.items()),
        ]

    settings = ["`max_iter`", "Patience", "`partial_fit`", "`solver_options`"]
    return _table(["Solver", "Losses", "Penalties", *settings], [row(*x) for x in SOLVERS.items()])


def page():
    text = PAGE.read_text("utf-8")
    for table in (properties, combinations):
        mark = f"<!-- {table.__name__} -->\n"
        text = re.sub(re.escape(mark) + r"(\|.*\n)*", mark + table(), text)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
