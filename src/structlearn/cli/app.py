"""The commands and their options. Each imports its work late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import structlearn
from structlearn.cli import options
from structlearn.cli.options import Encoding, File, Jobs, LabelColumn, ModelFile, WordColumn
from structlearn.errors import InputError

app = typer.Typer(
    help="Train and run linear models for structured prediction.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    files: options.Files,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    task: options.TaskName = "tag",
    template: options.Template = None,
    lexicon: options.Lexicon = None,
    max_length: options.MaxLength = None,
    projective: options.Projective = None,
    dev: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Stop when the score on this file stalls, and keep the best weights.",
        ),
    ] = None,
    scoring: options.Scoring = None,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: options.Format = "auto",
    label_names: options.LabelNames = None,
    unknown: options.Unknown = None,
    constraints: options.Constraints = None,
    loss: options.Loss = "log",
    solver: options.Solver = "auto",
    solver_options: options.SolverOptions = None,
    l1: Annotated[float | None, Option("--l1", help="The L1 penalty, CRFsuite's c1.")] = None,
    l2: Annotated[
        str, Option("--l2", metavar="FLOAT", help="The L2 penalty, CRFsuite's c2.")
    ] = "auto",
    alpha: Annotated[float | None, Option(help="With --loss joint: added to every count.")] = None,
    cost: options.Cost = None,
    class_weight: options.ClassWeights = None,
    decode: options.Decode = None,
    all_pairs: options.AllPairs = None,
    min_count: options.MinCount = None,
    hash_bits: options.HashBits = None,
    max_iter: options.MaxIter = None,
    tol: options.Tol = None,
    checkpoint: options.Checkpoint = None,
    resume: options.Resume = False,
    on_disk: options.OnDisk = False,
    scheduler: options.Scheduler = None,
    seed: options.Seed = 0,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
    quiet: options.Quiet = False,
) -> None:
    """Train a model on a labelled corpus or table.

    To tag, words are in the first column and labels in the last, unless you say otherwise.
    In CoNLL-U they are form and upos.
    """
    from structlearn.cli.arguments import configured_estimator
    from structlearn.cli.corpora import Corpus, connected
    from structlearn.cli.tasks import Reading, new_task
    from structlearn.cli.training import check_output, checkpoint_arguments, run_training

    if scoring is not None and dev is None:
        raise InputError("--scoring needs --dev FILE, the data to score")
    reading = Reading(encoding, word_column, label_column, file_format, label_names, unknown)
    chosen = new_task(task, reading, template)
    estimator = configured_estimator(chosen, locals())
    estimator._check_arguments()
    corpus = Corpus(files, on_disk, scheduler)
    corpus.check(estimator)
    path = check_output(
        output, [*files, dev, template, cost, *(lexicon or []), *(constraints or [])]
    )
    saving = checkpoint_arguments(estimator, checkpoint, resume, output)
    with connected(scheduler):
        run_training(chosen, estimator, corpus, dev, path, saving, quiet=quiet)


@app.command()
def predict(
    model: ModelFile,
    file: File,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: options.Format = "auto",
    label_names: options.LabelNames = None,
    unknown: Annotated[
        str | None,
        Option(
            metavar="MARK",
            help="Keep the file's labels: predict only those written so, and choose within A|B.",
        ),
    ] = None,
    constraints: options.Constraints = None,
    confidence: Annotated[
        bool, Option("--confidence", help="Add the probabilities of labels and of entities.")
    ] = False,
    given: Annotated[
        bool, Option("--given", help="Add the log-probability of the file's own labels.")
    ] = False,
    nbest: Annotated[
        int | None, Option(min=1, metavar="N", help="Add the N best outputs, with scores.")
    ] = None,
    sample: Annotated[int | None, Option(min=1, metavar="N", help="Add N random outputs.")] = None,
    seed: Annotated[int, Option(min=0, help="Of --sample.")] = 0,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write the input again, with predictions.

    A column file or a table gains a last column. JSON Lines gains the key "predicted". In
    other formats they replace the labels. With --confidence, --given, --nbest or --sample the
    output is a line of JSON for each sentence.
    """
    from structlearn.cli.alternatives import Wanted, json_lines
    from structlearn.cli.tasks import Reading, saved_task, with_constraints

    reading = Reading(encoding, word_column, label_column, file_format, label_names, unknown)
    task, loaded = saved_task(model, reading)
    loaded = with_constraints(task, loaded, constraints, encoding)
    if confidence or given or nbest or sample:
        wanted = Wanted(confidence, given, nbest or 0, sample or 0, seed)
        texts = json_lines(task, loaded, file, wanted, jobs)
    else:
        texts = task.annotate(loaded, file, jobs)
    for text in texts:
        print(text, end="", flush=True)


@app.command()
def evaluate(
    model: ModelFile,
    file: File,
    as_json: options.AsJson = False,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: options.Format = "auto",
    label_names: options.LabelNames = None,
    unknown: options.Unknown = None,
    constraints: options.Constraints = None,
    strict: Annotated[
        bool, Option("--strict", help="Count an ill-formed span as no span, with no repair.")
    ] = False,
    scheme: Annotated[
        str | None, Option(metavar="NAME", help="Of the tags, such as IOB2.  [default: the file's]")
    ] = None,
    tokens: Annotated[
        bool, Option("--tokens", help="Count tokens, not spans. Any labels will do.")
    ] = False,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score a model on a labelled corpus."""
    from structlearn.cli.scores import print_json, print_table
    from structlearn.cli.tasks import Reading, as_tagging, saved_task, with_constraints
    from structlearn.schemes import require_scheme

    reading = Reading(encoding, word_column, label_column, file_format, label_names, unknown)
    task, loaded = saved_task(model, reading)
    loaded = with_constraints(task, loaded, constraints, encoding)
    if strict or scheme:
        tagging = as_tagging(task, "--strict" if strict else "--scheme")
        tagging.strict, tagging.scheme = strict, scheme and require_scheme(scheme, "--scheme")
    if tokens:
        if strict or scheme:
            raise InputError("--strict and --scheme count spans, so they do not go with --tokens")
        as_tagging(task, "--tokens").by_token = True
    (print_json if as_json else print_table)(task.evaluate(loaded, file, jobs))


@app.command()
def demo(
    save_data: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Only write its train.txt and test.txt, to try."),
    ] = None,
) -> None:
    """Train and show a small parser of recipe ingredients."""
    from structlearn.cli.demo import run_demo, save_corpus

    if save_data is None:
        run_demo()
    else:
        save_corpus(save_data)
