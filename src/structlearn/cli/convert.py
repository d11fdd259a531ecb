"""The options of `convert`. Its work is imported late, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from structlearn.cli import options as shared
from structlearn.cli.options import Encoding, LabelColumn, WordColumn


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
            help="columns, conllu, crfsuite, svm-hmm or jsonl; for a model, crfsuite or "
            "structlearn.  [default: by TARGET's suffix]",
        ),
    ] = "auto",
    scheme: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write spans in IOB2, IOB1, BIOES, BILOU, IOE2, IOE1, BMES or BMEWO.",
        ),
    ] = None,
    template: shared.Template = None,
    numbering: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="To svm-hmm: keep the numbers of features and labels here, and use those that "
            "it already has.",
        ),
    ] = None,
    word_column: WordColumn = None,
    label_column: LabelColumn = None,
    file_format: shared.Format = "auto",
    label_names: shared.LabelNames = None,
    encoding: Encoding = "utf-8",
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only warnings.")] = False,
) -> None:
    """Write a corpus in another format or tag scheme, or a model in another format.

    For crfsuite and svm-hmm, words become the built-in features, or those of --template.
    A warning names whatever the new file cannot hold.
    """
    from structlearn.cli.convert_run import Conversion, convert_corpus
    from structlearn.cli.tasks import Reading
    from structlearn.storage.model_file import is_model

    if source != "-" and (is_model(source) or to == "structlearn"):
        from structlearn.cli.convert_model import convert_model

        for_corpora = {
            "--scheme": scheme,
            "--template": template,
            "--numbering": numbering,
            "--word-column": word_column,
            "--label-column": label_column,
            "--label-names": label_names,
            "--format": file_format != "auto",
            "--encoding": encoding != "utf-8",
        }
        convert_model(source, target, to, list(filter(for_corpora.get, for_corpora)), quiet=quiet)
        return
    reading = Reading(encoding, word_column, label_column, file_format, label_names)
    convert_corpus(
        source, target, Conversion(reading, to, scheme, template, numbering), quiet=quiet
    )
