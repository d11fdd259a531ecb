"""The options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from structlearn.errors import InputError

File = Annotated[
    str, Argument(metavar="FILE", help="A corpus or a table, gzipped or not; - is standard input.")
]
Files = Annotated[
    list[str],
    Argument(metavar="FILE...", help="Corpora or tables, gzipped or not; - is standard input."),
]
OnDisk = Annotated[
    bool, Option("--on-disk", help="Keep the encoded corpus in TMPDIR, not in memory.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster of this scheduler.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
WordColumn = Annotated[
    str | None,
    Option(
        metavar="C", help="The column of words or texts: a number from 0, a name or a JSON key."
    ),
]
LabelColumn = Annotated[
    str | None,
    Option(
        metavar="C", help="The labels' column: a number from 0, a name such as xpos or a JSON key."
    ),
]
Format = Annotated[
    str,
    Option(
        "--format",
        metavar="NAME",
        help="Of the input: auto, columns, conllu, crfsuite, svm-hmm or jsonl.",
    ),
]
LabelNames = Annotated[
    str | None,
    Option(metavar="NAMES", help="What numbered labels stand for, in order, as in O,B-PER,I-PER."),
]
Unknown = Annotated[
    str | None,
    Option(metavar="MARK", help="To tag: labels written so are unknown, and A|B is either label."),
]
Constraints = Annotated[
    list[str] | None,
    Option(
        metavar="SCHEME|FILE",
        help="To tag: bar what a scheme such as IOB2 or BIOES does not allow, or the pairs in a "
        "file of lines PREVIOUS NEXT. May be repeated.",
    ),
]
Encoding = Annotated[str, Option(help="The encoding of the input.")]
Jobs = Annotated[int | None, Option(min=1, help="Threads.  [default: all cores]")]
Loss = Annotated[
    str,
    Option(
        help="log (a CRF), softmax_margin, perceptron, hinge, ramp, risk, or joint "
        "(an HMM, naive Bayes)."
    ),
]
Solver = Annotated[
    str,
    Option(
        help="auto, sdca, lbfgs, frank_wolfe, sgd, cutting_plane, gis, averaged_perceptron, "
        "perceptron, voted_perceptron, mira or arow."
    ),
]
SolverOptions = Annotated[
    list[str] | None,
    Option(
        "--solver-option", metavar="NAME=VALUE", help="A solver's own setting, such as rate=0.1."
    ),
]
Cost = Annotated[
    str | None,
    Option(
        help="hamming, zero_one, or a file with lines GOLD PREDICTED COST for the mistakes "
        "that do not cost 1."
    ),
]
ClassWeights = Annotated[
    list[str] | None,
    Option("--class-weight", metavar="LABEL=WEIGHT", help="Once for each label, or: balanced."),
]
Decode = Annotated[
    str | None, Option(help="map, the best score, or min_cost, the least expected cost.")
]
TaskName = Annotated[
    str,
    Option(
        help="tag: a label for each token. segment: labelled spans. "
        "parse: a dependency tree for each sentence. classify: a label for each row."
    ),
]
Template = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="CRF++ or Wapiti templates, in place of the built-in word features."
    ),
]
Lexicon = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="To segment: known words or phrases, one a line. May be repeated."),
]
MaxLength = Annotated[
    int | None,
    Option(min=1, help="To segment: the most tokens in a span.  [default: the longest seen]"),
]
Projective = Annotated[
    bool | None,
    Option(
        "--projective/--no-projective",
        help="To parse: forbid crossing arcs.  [default: if at most 1% cross in training]",
    ),
]
Dev = Annotated[
    str | None, Option(metavar="FILE", help="Tune on this file. Never give it the test set.")
]
Scoring = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="What to judge held-out data by: accuracy, balanced_accuracy, cost, exact_match, f1, "
        "rare_f1, las, uas or, to classify, a name of scikit-learn's such as roc_auc.  "
        "[default: by the task, --cost and --class-weight]",
    ),
]
Groups = Annotated[
    str | None,
    Option(
        metavar="FILE", help="A line for each example. Those with equal lines stay in one fold."
    ),
]
_CV = "Without --dev: a number of folds, or a share to hold out once, in the file's order."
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
MinCount = Annotated[int | None, Option(min=1, help="Drop features that occur fewer times.")]
HashBits = Annotated[
    int | None,
    Option(metavar="N", help="Hash features into 2^N buckets, which bounds the model's size."),
]
Checkpoint = Annotated[
    str | None, Option(metavar="FILE", help="Keep the state of training here, for --resume.")
]
Resume = Annotated[bool, Option("--resume", help="Go on from --checkpoint, if it exists yet.")]
MaxIter = Annotated[int | None, Option(min=1, help="The most iterations or epochs of a fit.")]
Tol = Annotated[float | None, Option(help="Stop within this fraction of the optimum.")]
Seed = Annotated[int, Option(min=0, help="Orders the examples for training.")]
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
