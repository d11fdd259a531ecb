"""The options that `tune` and `compare` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from structlearn.errors import InputError

TaskName = Annotated[
    str, Option(help="tag: a label for each token. classify: a label for each row.")
]
Template = Annotated[
    Path | None,
    Option(metavar="FILE", help="CRF++ templates, in place of the built-in word features."),
]
Dev = Annotated[
    str | None, Option(metavar="FILE", help="Tune on this file. Never give it the test set.")
]
_CV = "Without --dev: a number of folds, or a share to hold out once."
TuneCv = Annotated[float | None, Option(metavar="N", help=f"{_CV}  [default: 5]")]
CompareCv = Annotated[float | None, Option(metavar="N", help=f"{_CV}  [default: 0.2]")]
AllPairs = Annotated[
    bool | None,
    Option(
        "--all-pairs/--no-all-pairs",
        help="Give each feature a weight for every label, seen with it or not.  "
        "[default: only to classify]",
    ),
]
MinCount = Annotated[int, Option(help="Drop features that occur fewer times.")]
MaxIter = Annotated[
    int | None, Option(help="The most iterations of a fit. A perceptron's are tuned.")
]
Tol = Annotated[float | None, Option(help="Stop within this fraction of the optimum.")]
Seed = Annotated[int, Option(help="Splits and orders the examples.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, with scores as fractions.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


def splitting(cv: float | None, dev: str | None, default: float) -> float:
    if cv is None:
        return default
    if dev is not None:
        raise InputError("--cv and --dev are two ways to get tuning data; give one")
    return int(cv) if cv.is_integer() else cv


def penalties(option: str, text: str) -> str | list[float]:
    try:
        return text if text == "auto" else [float(part) for part in text.split(",")]
    except ValueError:
        expected = "auto, or numbers with commas between them, as in 1,0.1"
        raise InputError(f"{option} must be {expected}, not {text!r}") from None
