"""Seeded damage to a small file of each format, and what the commands make of it."""

import contextlib
import gzip
import io
import json
import sys
import warnings
from typing import NamedTuple
from unittest import mock

import numpy as np

from structlearn.cli import main
from structlearn.storage.crfsuite_model_chunks import unpack
from tests.hard_inputs.damage import damaged_bytes
from tests.hard_inputs.damaged_models import damaged_model
from tests.toy_trees import as_conllu, clauses

_SENTENCES = [
    [("Zoë", "N", "B-PER"), ("Ray", "N", "I-PER"), ("left", "V", "O")],
    [("in", "P", "O"), ("Oslo", "N", "B-LOC"), ("#", "X", "O")],
    [("Ray", "N", "B-PER")],
] * 2
_TAGS = ["O", "B-PER", "I-PER", "B-LOC"]
_TOKENS = [(number, *token) for number, tokens in enumerate(_SENTENCES, 1) for token in tokens]


def _blocks(line):
    return "".join("".join(f"{line(*token)}\n" for token in tokens) + "\n" for tokens in _SENTENCES)


def _json_line(sentence):
    words, _, tags = zip(*sentence, strict=True)
    return json.dumps({"tokens": words, "labels": tags}) + "\n"


class Sample(NamedTuple):
    text: str
    training: str = "{}"
    """The arguments of `train`. A file that is no corpus goes with the clean columns.txt."""


_COLUMNS = _blocks(lambda *cells: " ".join(cells))
_TEMPLATES = 'U0:%x[0,0]\nU1:%x[-1,1]/%x[0,1]\nu2:%m[0,0,"^.[a-z]?"]\nB\n'
SAMPLES = {
    "columns.txt": Sample(_COLUMNS),
    "spans.txt.gz": Sample(_COLUMNS, "{} --task segment"),
    "trees.conllu": Sample("# sent_id = 1\n" + as_conllu(*clauses(3)), "{} --task parse"),
    "features.crfsuite": Sample(_blocks(lambda word, kind, tag: f"{tag}\tw={word}\t{kind}:0.5")),
    "numbered.dat": Sample(
        "".join(
            f"{_TAGS.index(tag) + 1} qid:{number} {len(word)}:1 9:0.5 # {word}\n"
            for number, word, _, tag in _TOKENS
        )
    ),
    "lines.jsonl": Sample("".join(map(_json_line, _SENTENCES))),
    "table.csv": Sample(
        "size,kind,label\n" + "".join(f'{n}.5,"{kind}",{tag}\n' for n, _, kind, tag in _TOKENS),
        "{} --task classify",
    ),
    "texts.tsv": Sample(
        "text\tlabel\n" + "".join(f"{word} is {kind}\t{tag}\n" for _, word, kind, tag in _TOKENS),
        "{} --task classify --word-column text",
    ),
    "rows.svm": Sample(
        "".join(f"{_TAGS.index(tag)} {len(word)}:1 9:{n}.5\n" for n, word, _, tag in _TOKENS),
        "{} --task classify",
    ),
    "templates": Sample(_TEMPLATES, "columns.txt --template {}"),
    "places": Sample("Oslo\nNew York\nZoë Ray\n", "columns.txt --task segment --lexicon {}"),
}
CRFSUITE_DATA, _EXPORTED = "features.crfsuite", "model.crfsuite"


def command(line):
    """The exit code, and the output or the error. A mistake must give 2 and one message."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["structlearn", *line.split()]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        warnings.catch_warnings(action="ignore"),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    errors = [line for line in err.getvalue().splitlines() if line.startswith("error: ")]
    assert (code, len(errors)) in ((0, 0), (2, 1)), err.getvalue()
    return code, errors[0] if code else out.getvalue()


def _bytes(name):
    data = SAMPLES[name].text.encode()
    return gzip.compress(data, mtime=0) if name.endswith(".gz") else data


def _train(name, file, output):
    return command(f"train {SAMPLES[name].training.format(file)} -o {output} --max-iter 3 -q")[0]


def _is_corpus(name):
    return SAMPLES[name].training.startswith("{}")


def prepare(name, folder):
    """Write the clean file and its model."""
    for needed in ("columns.txt", name):
        (folder / needed).write_bytes(_bytes(needed))
    with contextlib.chdir(folder):
        assert _train(name, name, f"{name}.model") == 0
        if name == CRFSUITE_DATA:
            assert _train(name, name, _EXPORTED) == 0


@contextlib.contextmanager
def _trial(folder, note):
    try:
        with contextlib.chdir(folder):
            yield
    except Exception as error:
        error.add_note(note)
        raise


def try_corpus(name, seed, folder):
    """Returns "refused" or "read". Any exception is a fault, and says how to repeat it."""
    data, change = damaged_bytes(_bytes(name), np.random.default_rng([seed, *name.encode()]))
    file = f"damaged-{name}"
    (folder / file).write_bytes(data)
    with _trial(folder, f"{name}, seed {seed}: {change}"):
        refused = _train(name, file, "new.model")
        if not refused:
            corpus = file if _is_corpus(name) else "columns.txt"
            code, said = command(f"evaluate new.model {corpus}")
            # A damaged tag can be learnt, but leaves no spans to score.
            assert code == 0 or "form no tag scheme" in said, "it cannot read its own data"
        if _is_corpus(name):
            command(f"evaluate {name}.model {file}")
            command(f"convert {file} converted.jsonl")
            code, found = command(f"predict {name}.model {file}")
            if name.endswith(".gz") and found and not code:  # It has a checksum.
                assert found == command(f"predict {name}.model {name}")[1], "it was misread"
    return "refused" if refused else "read"


def try_commands_model(name, seed, folder):
    """The same for damage to the model that `train` made of the clean file."""
    clean = folder / f"{name}.model"
    rng = np.random.default_rng([seed, *name.encode()])
    data, change, sealed = damaged_model(clean, rng, favoured=["notes"])
    (folder / "damaged").write_bytes(data)
    corpus = name if _is_corpus(name) else "columns.txt"
    with _trial(folder, f"the model of {name}, seed {seed}: {change}"):
        codes = [
            command(f"{verb} damaged {corpus}")[0] for verb in ("predict", "evaluate", "explain")
        ]
        codes.append(command("inspect damaged")[0])
        assert sealed or all(codes) or data == clean.read_bytes(), "an altered file was read"
    return "refused" if codes[0] else "read"


def try_crfsuite_model(name, seed, folder):
    """That format has no checksum, so a weight can change unnoticed, but nothing else may."""
    clean, rng = (folder / _EXPORTED).read_bytes(), np.random.default_rng(seed)
    data, change = damaged_bytes(clean, rng)
    while seed % 4 and len(data) != len(clean):  # Any other length is refused at a glance.
        data, change = damaged_bytes(clean, rng)
    (folder / "damaged").write_bytes(data)
    with _trial(folder, f"{_EXPORTED}, seed {seed}: {change}"):
        if command(f"predict damaged {name}")[0]:
            return "refused"
        before, after = unpack(clean, ""), unpack(data, "")
        places = (found.features[["type", "source", "label"]].tolist() for found in (before, after))
        assert next(places) == next(places), "a weight has moved"
        assert all(map(np.array_equal, before[:2], after[:2])), "a name has changed"
    return "read" if np.array_equal(before.features, after.features) else "other weights"
