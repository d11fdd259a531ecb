"""The commands that use a model or convert a file. Each imports its work late too."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from structlearn.cli.messages import say
from structlearn.cli.options import (
    AsJson,
    Constraints,
    File,
    Jobs,
    ModelFile,
    ReadingOptions,
    Template,
    sharing,
)


@sharing(ReadingOptions)
def predict(
    model: ModelFile,
    file: File,
    unknown: Annotated[
        str | None,
        Option(
            metavar="MARK",
            help="Keep the file's labels: predict only those written so, and choose within A|B.",
        ),
    ] = None,
    constraints: Constraints = None,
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
    to: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For an extractor: label-studio, doccano, prodigy, spacy, xml, columns, conllu, "
            "or highlight, for the eye.",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of --sample.")] = 0,
    jobs: Jobs = None,
    **options: Any,
) -> None:
    """Write the input again, with predictions.

    A column file or a table gains a last column. JSON Lines gains the key "predicted". In
    other formats they replace the labels. With --confidence, --given, --nbest or --sample the
    output is a line of JSON for each sentence.

    An extractor takes plain text, a folder of .txt files, JSON Lines or an export, and writes a
    line of JSON for each text, with its "entities". A model of --task text takes plain text, or
    words in CoNLL-U or another --format, and writes CoNLL-U.
    """
    from structlearn import files
    from structlearn.cli.arguments import read_constraints
    from structlearn.formats.text import write_output

    texts = files.annotate(
        model,
        file,
        constraints=read_constraints(constraints, options["encoding"]),
        confidence=confidence,
        given=given,
        nbest=nbest,
        sample=sample,
        to=to,
        random_state=seed,
        n_jobs=jobs,
        unknown=unknown,
        **options,
    )
    for text in texts:
        # Highlighted text has its control characters spelt out already, and has colours.
        print(text, end="") if to == "highlight" else write_output(text)


@sharing(ReadingOptions)
def evaluate(
    model: ModelFile,
    file: File,
    as_json: AsJson = False,
    constraints: Constraints = None,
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
    **options: Any,
) -> None:
    """Score a model on a labelled corpus."""
    from structlearn import files
    from structlearn.cli.arguments import read_constraints
    from structlearn.cli.scores import print_json, print_table

    options |= {"constraints": read_constraints(constraints, options["encoding"]), "n_jobs": jobs}
    scores = files.evaluate(model, file, strict=strict, scheme=scheme, tokens=tokens, **options)
    (print_json if as_json else print_table)(scores)


def inspect(
    model: ModelFile,
    top: Annotated[
        int, Option(min=1, metavar="N", help="How many of the highest, and of the lowest.")
    ] = 10,
    label: Annotated[str | None, Option(help="Only the weights of this label.")] = None,
    containing: Annotated[
        str, Option(metavar="TEXT", help="Only the features whose names have this text.")
    ] = "",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List a model's highest and lowest weights and transitions."""
    from structlearn.explaining.weights import inspect_model
    from structlearn.storage.model_file import load_model

    loaded = load_model(model)
    saved = loaded.notes.get("estimator")
    trained_by = saved.get("class") if isinstance(saved, dict) else None
    inspection = inspect_model(loaded, trained_by, top, label, containing)
    print(json.dumps(inspection.to_dict(), indent=2) if as_json else inspection)


@sharing(ReadingOptions, without=("unknown",))
def explain(
    model: ModelFile,
    file: File,
    example: Annotated[
        list[int] | None,
        Option(min=1, metavar="N", help="Only this sentence or row, from 1. May be repeated."),
    ] = None,
    top: Annotated[
        int, Option(min=1, metavar="N", help="How many shares to show for each token or row.")
    ] = 5,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each example, with all its shares.")
    ] = False,
    **options: Any,
) -> None:
    """Show each feature's share in the predictions for a file."""
    from structlearn import files

    for number, explanation in files.explain(
        model, file, examples=example or (), top=top, **options
    ):
        if as_json:
            print(json.dumps({"example": number} | explanation.to_dict()))
        else:
            print(f"example {number}\n{explanation}\n")


@sharing(ReadingOptions, without=("unknown", "embeddings"))
def convert(
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE", help="A model, or a corpus, gzipped or not; - is standard input."
        ),
    ],
    target: Annotated[
        str, Argument(metavar="TARGET", help="The file to write; - is standard output.")
    ] = "-",
    to: Annotated[
        str,
        Option(
            metavar="NAME",
            help="Such as columns, conllu, crfsuite, svm-hmm or jsonl; for texts with spans, also "
            "doccano, prodigy, spacy, label-studio, entities, brat or xml; for a model, crfsuite "
            "or structlearn.  [default: by TARGET's suffix]",
        ),
    ] = "auto",
    scheme: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write spans in IOB2, IOB1, BIOES, BILOU, IOE2, IOE1, BMES or BMEWO.",
        ),
    ] = None,
    template: Template = None,
    numbering: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="To svm-hmm: keep the numbers of features and labels here, and use those that "
            "it already has.",
        ),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only warnings.")] = False,
    **options: Any,
) -> None:
    """Write a corpus in another format or tag scheme, or a model in another format.

    For crfsuite and svm-hmm, words become the built-in features, or those of --template.
    A warning names whatever the new file cannot hold.
    """
    from structlearn import files

    summary = files.convert(
        source, target, to=to, scheme=scheme, template=template, numbering=numbering, **options
    )
    if not quiet:
        say(summary)
