"""The options of `tune`. Its work is imported late, so that --help is quick."""

from typing import Annotated

from typer import Option

from structlearn.cli import options as shared
from structlearn.cli.options import Encoding, File, Jobs, LabelColumn, WordColumn


def tune(
    file: File,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="MODEL", help="Save the tuned model.")
    ] = None,
    task: shared.TaskName = "tag",
    template: shared.Template = None,
    lexicon: shared.Lexicon = None,
    max_length: shared.MaxLength = None,
    dev: shared.Dev = None,
    cv: shared.TuneCv = None,
    groups: shared.Groups = None,
    scoring: shared.Scoring = None,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: shared.Format = "auto",
    label_names: shared.LabelNames = None,
    unknown: shared.Unknown = None,
    constraints: shared.Constraints = None,
    loss: shared.Loss = "log",
    solver: shared.Solver = "auto",
    solver_options: shared.SolverOptions = None,
    l1: Annotated[
        str, Option("--l1", metavar="VALUES", help="L1 penalties to try, as in 0,0.1.")
    ] = "auto",
    l2: Annotated[
        str, Option("--l2", metavar="VALUES", help="L2 penalties to try, as in 1,0.1.")
    ] = "auto",
    cost: shared.Cost = None,
    class_weight: shared.ClassWeights = None,
    decode: shared.Decode = None,
    all_pairs: shared.AllPairs = None,
    min_count: shared.MinCount = None,
    hash_bits: shared.HashBits = None,
    max_iter: shared.MaxIter = None,
    tol: shared.Tol = None,
    scheduler: shared.Scheduler = None,
    seed: shared.Seed = 0,
    jobs: Jobs = None,
    encoding: Encoding = "utf-8",
    as_json: shared.AsJson = False,
    quiet: shared.Quiet = False,
) -> None:
    """Choose the penalties on held-out data, and train with the best.

    For a perceptron it chooses the number of epochs.
    """
    from structlearn.cli.arguments import configured_estimator, read_groups
    from structlearn.cli.corpora import connected
    from structlearn.cli.tasks import Reading, new_task
    from structlearn.cli.training import check_output
    from structlearn.cli.tune_run import Judging, print_json, print_table, run_tuning
    from structlearn.selection.search import plan_search
    from structlearn.selection.splits import check_cv, describe_splits
    from structlearn.selection.tuning import check_estimator
    from structlearn.training.scoring import check_scoring

    reading = Reading(encoding, word_column, label_column, file_format, label_names, unknown)
    chosen = new_task(task, reading, template)
    estimator = configured_estimator(chosen, locals() | {"l1": None, "l2": None, "scoring": None})
    check_estimator(estimator)
    check_scoring(estimator.__structlearn_task__(), scoring)
    search = plan_search(estimator, shared.penalties("--l1", l1), shared.penalties("--l2", l2))
    cv = shared.splitting(cv, dev, default=5)
    check_cv(cv)
    path = (
        None
        if output is None
        else check_output(
            output, [file, dev, groups, template, cost, *(lexicon or []), *(constraints or [])]
        )
    )
    judging = Judging(dev, cv, read_groups(groups, encoding), scoring)
    with connected(scheduler):
        tuning = run_tuning(chosen, search, file, judging, path, quiet=quiet)
    if as_json:
        print_json(tuning)
    else:
        print_table(tuning, describe_splits(cv, has_dev=dev is not None))
