"""The commands and their options. Each imports its work late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import structlearn

app = typer.Typer(
    help="Train and run linear models for structured prediction.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

File = Annotated[
    str, Argument(metavar="FILE", help="A corpus, gzipped or not; - is standard input.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
WordColumn = Annotated[
    str | None, Option(metavar="C", help="The words' column: a number from 0, or a CoNLL-U name.")
]
LabelColumn = Annotated[
    str | None,
    Option(metavar="C", help="The labels' column: a number from 0, or a name such as xpos."),
]
Encoding = Annotated[str, Option(help="The encoding of the input.")]
Jobs = Annotated[int | None, Option(help="Threads.  [default: all cores]")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"structlearn {structlearn.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def train(
    file: File,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    task: Annotated[str, Option(help="tag: a label for each token.")] = "tag",
    template: Annotated[
        Path | None,
        Option(metavar="FILE", help="CRF++ templates, in place of the built-in word features."),
    ] = None,
    dev: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Stop when accuracy on this file stalls, and keep the best weights.",
        ),
    ] = None,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    loss: Annotated[str, Option(help="log (a CRF) or perceptron.")] = "log",
    solver: Annotated[str, Option(help="auto, lbfgs or averaged_perceptron.")] = "auto",
    l1: Annotated[float, Option("--l1", help="The L1 penalty, CRFsuite's c1.")] = 0.0,
    l2: Annotated[
        float | None, Option("--l2", help="The L2 penalty, CRFsuite's c2.  [default: auto]")
    ] = None,
    all_pairs: Annotated[
        bool,
        Option(
            "--all-pairs", help="Give each feature a weight for every label, seen with it or not."
        ),
    ] = False,
    min_count: Annotated[int, Option(help="Drop features that occur fewer times.")] = 1,
    max_iter: Annotated[int | None, Option(help="The most iterations or epochs.")] = None,
    tol: Annotated[float | None, Option(help="Stop within this fraction of the optimum.")] = None,
    seed: Annotated[int, Option(help="Orders the examples for online solvers.")] = 0,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress.")] = False,
) -> None:
    """Train a model on a labelled corpus.

    Words are in the first column and labels in the last, unless you say otherwise.
    In CoNLL-U they are form and upos.
    """
    from structlearn.cli.tasks import Reading, new_task
    from structlearn.cli.training import run_training

    chosen = new_task(task, Reading(encoding, word_column, label_column), template)
    arguments = {"loss": loss, "solver": solver, "l1": l1, "l2": "auto" if l2 is None else l2}
    estimator = chosen.estimator().set_params(
        **arguments,
        all_pairs=all_pairs,
        min_count=min_count,
        max_iter=max_iter,
        tol=tol,
        random_state=seed,
        n_jobs=jobs,
    )
    run_training(chosen, estimator, file, dev, output, quiet=quiet, sources=[file, dev, template])


@app.command()
def predict(
    model: ModelFile,
    file: File,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write the input again, with predictions.

    A column file gains a last column. In CoNLL-U they replace the labels' column.
    """
    from structlearn.cli.tasks import Reading, saved_task

    task, loaded = saved_task(model, Reading(encoding, word_column, label_column))
    for text in task.annotate(loaded, file, jobs):
        print(text, end="", flush=True)


@app.command()
def evaluate(
    model: ModelFile,
    file: File,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON, with scores as fractions.")
    ] = False,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model on a labelled corpus."""
    from structlearn.cli.scores import print_json, print_table
    from structlearn.cli.tasks import Reading, saved_task

    task, loaded = saved_task(model, Reading(encoding, word_column, label_column))
    (print_json if as_json else print_table)(task.evaluate(loaded, file, jobs))


@app.command()
def demo() -> None:
    """Train a small parser of recipe ingredients, and show what it learnt."""
    from structlearn.cli.demo import run_demo

    run_demo()
