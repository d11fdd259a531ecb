"""The commands that train. Each imports its work late, so that --help is quick."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from structlearn.cli.options import (
    AsJson,
    File,
    ReadingOptions,
    SolvingOptions,
    TrainingOptions,
    sharing,
)

Dev = Annotated[
    str | None, Option(metavar="FILE", help="Tune on this file. Never give it the test set.")
]
Groups = Annotated[
    str | None,
    Option(
        metavar="FILE", help="A line for each example. Those with equal lines stay in one fold."
    ),
]
_CV = "Without --dev: a number of folds, or a share to hold out once, in the file's order."


@sharing(TrainingOptions, SolvingOptions, ReadingOptions)
def train(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Corpora or tables, gzipped or not; - is standard input."),
    ],
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    dev: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Stop when the score on this file stalls, and keep the best weights.",
        ),
    ] = None,
    l1: Annotated[float | None, Option("--l1", help="The L1 penalty, CRFsuite's c1.")] = None,
    l2: Annotated[
        str, Option("--l2", metavar="FLOAT", help="The L2 penalty, CRFsuite's c2.")
    ] = "auto",
    alpha: Annotated[float | None, Option(help="With --loss joint: added to every count.")] = None,
    checkpoint: Annotated[
        str | None, Option(metavar="FILE", help="Keep the state of training here, for --resume.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from --checkpoint, if it exists yet.")
    ] = False,
    on_disk: Annotated[
        bool, Option("--on-disk", help="Keep the encoded corpus in TMPDIR, not in memory.")
    ] = False,
    **options: Any,
) -> None:
    """Train a model on a labelled corpus or table.

    To tag, words are in the first column and labels in the last, unless you say otherwise.
    In CoNLL-U they are form and upos.
    """
    from structlearn.cli.training import run_training

    run_training(locals() | options)


@sharing(TrainingOptions, SolvingOptions, ReadingOptions)
def tune(
    file: File,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MODEL", help="Save the tuned model.")
    ] = None,
    dev: Dev = None,
    cv: Annotated[float | None, Option(metavar="N", help=f"{_CV}  [default: 5]")] = None,
    groups: Groups = None,
    l1: Annotated[
        str, Option("--l1", metavar="VALUES", help="L1 penalties to try, as in 0,0.1.")
    ] = "auto",
    l2: Annotated[
        str, Option("--l2", metavar="VALUES", help="L2 penalties to try, as in 1,0.1.")
    ] = "auto",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Choose the penalties on held-out data, and train with the best.

    For a perceptron it chooses the number of epochs.
    """
    from structlearn.cli.selection import run_tuning

    run_tuning(locals() | options)


@sharing(TrainingOptions, ReadingOptions)
def compare(
    file: File,
    test: Annotated[
        str, Option(metavar="FILE", help="Score each family once on this. It chooses nothing.")
    ],
    dev: Dev = None,
    cv: Annotated[float | None, Option(metavar="N", help=f"{_CV}  [default: 0.2]")] = None,
    groups: Groups = None,
    families: Annotated[
        str | None,
        Option(
            metavar="NAMES",
            help="With commas between them: generative, log, perceptron, hinge, softmax_margin, "
            "risk, ramp and, to classify, tree.  [default: all but ramp]",
        ),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write an HTML page with charts and errors.")
    ] = None,
    l1: Annotated[float, Option("--l1", help="A fixed L1 penalty; L2 is tuned.")] = 0.0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Tune and train each family of models, and say which is best.

    The best is chosen on --dev, or on a part of FILE, never on --test.
    """
    from structlearn.cli.selection import run_comparison

    run_comparison(locals() | options)


def demo(
    save_data: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Only write its train.txt and test.txt, to try."),
    ] = None,
) -> None:
    """Learn to find entities in the raw text of recipe ingredients, and show them."""
    from structlearn.cli.demo import run_demo, save_corpus

    if save_data is None:
        run_demo()
    else:
        save_corpus(save_data)
