"""The options that commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[
    str,
    Argument(
        metavar="FILE", help="A corpus, a table or texts, gzipped or not; - is standard input."
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
Constraints = Annotated[
    list[str] | None,
    Option(
        metavar="SCHEME|FILE",
        help="To tag: bar what a scheme such as IOB2 or BIOES does not allow, or the pairs in a "
        "file of lines PREVIOUS NEXT. May be repeated.",
    ),
]
Jobs = Annotated[int | None, Option(min=1, help="Threads.  [default: all cores]")]
Loss = Annotated[
    str | None,
    Option(
        help="log (a CRF), softmax_margin, perceptron, hinge, ramp, risk, or joint "
        "(an HMM, naive Bayes).  [default: log; to extract, softmax_margin]"
    ),
]
Solver = Annotated[
    str,
    Option(
        help="auto, sdca, lbfgs, frank_wolfe, sgd, cutting_plane, gis, averaged_perceptron, "
        "perceptron, voted_perceptron, mira or arow."
    ),
]
Template = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="CRF++ or Wapiti templates, in place of the built-in word features."
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, with scores as fractions.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


class ReadingOptions:
    word_column: Annotated[
        str | None,
        Option(
            metavar="C", help="The column of words or texts: a number from 0, a name or a JSON key."
        ),
    ] = None
    label_column: Annotated[
        str | None,
        Option(
            metavar="C",
            help="The labels' column: a number from 0, a name such as xpos or misc.Tag, or a "
            "JSON key.",
        ),
    ] = None
    sentence_column: Annotated[
        str | None,
        Option(metavar="C", help="In a table with a token a row: the column of sentences' ids."),
    ] = None
    file_format: Annotated[
        str,
        Option(
            "--format",
            metavar="NAME",
            help="Of the input, such as columns, conllu, table, crfsuite, svm-hmm or jsonl; "
            "doccano, prodigy, spacy, label-studio, entities, brat or xml; for plain text, lines "
            "(a text a line) or text (a text a file).",
        ),
    ] = "auto"
    label_names: Annotated[
        str | None,
        Option(
            metavar="NAMES", help="What numbered labels stand for, in order, as in O,B-PER,I-PER."
        ),
    ] = None
    unknown: Annotated[
        str | None,
        Option(
            metavar="MARK", help="To tag: labels written so are unknown, and A|B is either label."
        ),
    ] = None
    embeddings: Annotated[
        str | None,
        Option(
            metavar="SOURCE",
            help="Pretrained vectors: a model's name on Hugging Face, its folder, or a text file "
            "of word vectors. For a trained model: their new place, if they have moved.",
        ),
    ] = None
    encoding: Annotated[str, Option(help="The encoding of the input.")] = "utf-8"


class SolvingOptions:
    loss: Loss = None
    solver: Solver = "auto"
    solver_options: Annotated[
        list[str] | None,
        Option(
            "--solver-option",
            metavar="NAME=VALUE",
            help="A solver's own setting, such as rate=0.1.",
        ),
    ] = None


class TrainingOptions:
    task: Annotated[
        str,
        Option(
            help="tag: a label for each token. segment: labelled spans. "
            "parse: a dependency tree for each sentence. classify: a label for each row. "
            "text: all of a treebank's analysis, from raw text. "
            "extract: entities in raw text. auto is extract for an annotation tool's export, and "
            "else tag."
        ),
    ] = "auto"
    template: Template = None
    feature_columns: Annotated[
        str | None,
        Option(
            metavar="N,N...",
            help="The words' column and then others for the built-in features, such as parts of "
            "speech: numbers from 0.",
        ),
    ] = None
    layer: Annotated[
        int | None,
        Option(
            min=0,
            help="Of --embeddings. 0 is the input table, the fastest.  [default: a middle one]",
        ),
    ] = None
    lexicon: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Known words or phrases, one a line. May be repeated."),
    ] = None
    max_length: Annotated[
        int | None,
        Option(min=1, help="To segment, or to extract nested entities: the most tokens in a span."),
    ] = None
    projective: Annotated[
        bool | None,
        Option(
            "--projective/--no-projective",
            help="To parse: forbid crossing arcs.  [default: if at most 1% cross in training]",
        ),
    ] = None
    pattern: Annotated[
        str | None,
        Option(metavar="REGEX", help="To extract: a pattern that matches each token."),
    ] = None
    nested: Annotated[
        bool | None,
        Option(
            "--nested/--no-nested",
            help="To extract: allow entities within others.  [default: if over 1% are in training]",
        ),
    ] = None
    miss_weight: Annotated[
        float | None,
        Option(help="To extract: the cost of a missed entity, against 1 for a false one."),
    ] = None
    order: Annotated[
        int | None, Option(min=1, metavar="K", help="To tag: score runs of up to K + 1 labels.")
    ] = None
    sublabels: Annotated[
        int | None,
        Option(min=1, metavar="N", help="To tag or classify: hidden states for each label."),
    ] = None
    constraints: Constraints = None
    scoring: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What to judge held-out data by: accuracy, balanced_accuracy, cost, exact_match, "
            "f1, rare_f1, las, uas or, to classify, a name of scikit-learn's such as roc_auc.  "
            "[default: by the task, --cost and --class-weight]",
        ),
    ] = None
    cost: Annotated[
        str | None,
        Option(
            help="hamming, zero_one, or a file with lines GOLD PREDICTED COST for the mistakes "
            "that do not cost 1."
        ),
    ] = None
    class_weight: Annotated[
        list[str] | None,
        Option("--class-weight", metavar="LABEL=WEIGHT", help="Once for each label, or: balanced."),
    ] = None
    decode: Annotated[
        str | None, Option(help="map, the best score, or min_cost, the least expected cost.")
    ] = None
    all_pairs: Annotated[
        bool | None,
        Option(
            "--all-pairs/--no-all-pairs",
            help="Give each feature a weight for every label, seen with it or not.  "
            "[default: only to classify]",
        ),
    ] = None
    min_count: Annotated[
        int | None, Option(min=1, help="Drop features that occur fewer times.")
    ] = None
    hash_bits: Annotated[
        int | None,
        Option(metavar="N", help="Hash features into 2^N buckets, which bounds the model's size."),
    ] = None
    max_iter: Annotated[
        int | None, Option(min=1, help="The most iterations or epochs of a fit.")
    ] = None
    tol: Annotated[float | None, Option(help="Stop within this fraction of the optimum.")] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster of this scheduler.")
    ] = None
    seed: Annotated[int, Option(min=0, help="Orders the examples for training.")] = 0
    jobs: Jobs = None
    quiet: Quiet = False


def sharing(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Any], Any]:
    """Gives a command the options of these classes, in its `**options`."""

    def extend(command: Any) -> Any:
        *parameters, _ = inspect.signature(command).parameters.values()
        taken = {*without, *(parameter.name for parameter in parameters)}
        for group in groups:
            for name, kind in inspect.get_annotations(group).items():
                if name not in taken:
                    command.__annotations__[name], default = kind, getattr(group, name)
                    by_name = inspect.Parameter.KEYWORD_ONLY
                    parameters += [
                        inspect.Parameter(name, by_name, default=default, annotation=kind)
                    ]
        command.__signature__ = inspect.Signature(parameters)
        return command

    return extend
