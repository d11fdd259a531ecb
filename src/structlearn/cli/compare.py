"""The options of `compare`. Its work is imported late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Option

from structlearn.cli import options as shared
from structlearn.cli.options import Encoding, File, Jobs, LabelColumn, WordColumn


def compare(
    file: File,
    test: Annotated[
        str, Option(metavar="FILE", help="Score each family once on this. It chooses nothing.")
    ],
    task: shared.TaskName = "tag",
    template: shared.Template = None,
    lexicon: shared.Lexicon = None,
    max_length: shared.MaxLength = None,
    dev: shared.Dev = None,
    cv: shared.CompareCv = None,
    groups: shared.Groups = None,
    scoring: shared.Scoring = None,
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
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: shared.Format = "auto",
    label_names: shared.LabelNames = None,
    unknown: shared.Unknown = None,
    constraints: shared.Constraints = None,
    l1: Annotated[float, Option("--l1", help="A fixed L1 penalty; L2 is tuned.")] = 0.0,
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
    """Tune and train each family of models, and say which is best.

    The best is chosen on --dev, or on a part of FILE, never on --test.
    """
    from structlearn.cli.arguments import configured_estimator, read_groups
    from structlearn.cli.compare_run import check_files, print_json, print_table
    from structlearn.cli.corpora import connected
    from structlearn.cli.messages import say
    from structlearn.cli.tasks import Reading, new_task
    from structlearn.selection import comparison
    from structlearn.selection.families import plan_families
    from structlearn.selection.splits import check_cv, describe_splits

    reading = Reading(encoding, word_column, label_column, file_format, label_names, unknown)
    chosen = new_task(task, reading, template)
    estimator = configured_estimator(chosen, locals())
    names = None if families is None else [x.strip().replace("-", "_") for x in families.split(",")]
    plan_families(estimator, names)
    cv = shared.splitting(cv, dev, default=0.2)
    check_cv(cv)
    check_files(file, dev, test, [template, groups], report)

    X, y, weights = chosen.read_weighted(file)
    X_val, y_val = (None, None) if dev is None else chosen.read(dev)
    X_test, y_test = chosen.read(test)
    if not quiet:
        say(f"Read {chosen.describe(y)}.")
    with connected(scheduler):
        result = comparison.compare(
            estimator,
            X,
            y,
            X_test,
            y_test,
            sample_weight=weights,
            X_val=X_val,
            y_val=y_val,
            cv=cv,
            groups=read_groups(groups, encoding),
            families=names,
            report=report,
            random_state=seed,
            verbose=not quiet,
        )
    if as_json:
        print_json(result)
    else:
        print_table(result, describe_splits(cv, has_dev=dev is not None))
    if report is not None and not quiet:
        say(f"Wrote {report}.")
