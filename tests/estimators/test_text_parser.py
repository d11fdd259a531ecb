import io
import json
import pickle
import re
import unicodedata

import numpy as np
import pytest
from sklearn.base import clone
from udtools import Validator, udeval

from structlearn import TextParser, load, tune
from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.features import Embeddings, Words
from structlearn.formats import as_conllu, read_documents
from structlearn.metrics import treebank_scores
from structlearn.tasks import text_parsing
from structlearn.tasks.text_parsing.writing import as_written
from tests.toy_treebank import NOUNS, VERBS, treebank

AWKWARD = [
    "",
    " \n\n\t",
    "\n\n  Dogs\tlike\u00a0cats.\r\n\r\nHens don't\nsee  foxs! ",
    "Dogs😀👨‍👩‍👧 like🇳🇴🇩🇰 cafe\u0301s|_ # \x1b\u2028我们喜欢猫。",
    "dogs like cats " * 200,
    "a" * 2500,
]


def documents_of(text, folder):
    (folder / "treebank.conllu").write_text(text, "utf-8")
    return read_documents(folder / "treebank.conllu")


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    return documents_of(treebank(60), tmp_path_factory.mktemp("treebank"))


@pytest.fixture(scope="module")
def parser(documents):
    return TextParser().fit(documents)


def restored(conllu):
    """The text, from the tokens and their spaces."""
    text, last = "", 0
    for line in conllu.split("\n"):
        last = last if line else 0
        cells = line.split("\t")
        if len(cells) == 10 and int(cells[0].partition("-")[0]) > last:
            misc = dict(item.split("=") for item in cells[9].split("|") if item != "_")
            before, after = (
                misc.get(key, usual).replace("\\s", " ").encode().decode("unicode_escape")
                for key, usual in (("SpacesBefore", ""), ("SpacesAfter", " "))
            )
            text += before + cells[1] + after * ("SpaceAfter" not in misc)
            last = int(cells[0].rpartition("-")[2])
    return text


def assert_valid(conllu, folder):
    (folder / "output.conllu").write_text(conllu, "utf-8", newline="")
    messages = io.StringIO()
    state = Validator(lang="ud", level=2, output=messages).validate_files(
        [str(folder / "output.conllu")]
    )
    assert state.passed(), messages.getvalue()


def test_a_text_gets_its_whole_analysis(parser):
    text = "Wolfs don't chase goats. Cats help moles!"
    (found,) = parser.predict([text])
    assert found.tokens == [
        "Wolfs",
        "do",
        "n't",
        "chase",
        "goats",
        ".",
        "Cats",
        "help",
        "moles",
        "!",
    ]
    assert found.sentences == [(0, 6), (6, 10)]
    assert [text[a:b] for a, b in found.offsets[:4]] == ["Wolfs", "don't", "don't", "chase"]
    assert found.columns["lemma"][:5] == ["wolf", "do", "not", "chase", "goat"]
    assert found.columns["upos"][6:] == ["NOUN", "VERB", "NOUN", "PUNCT"]
    assert found.columns["head"] == [4, 4, 4, 0, 4, 4, 2, 0, 2, 2]


def test_sentences_and_words_that_are_given_stay(parser, documents):
    text, words = "Dogs see cats. Hens see cats.\nCats see", ["Dogs", "don't", "see", "New York."]
    lines, split, kept = parser.predict([text, words, documents[0]], split_sentences=False)
    assert (lines.sentences, split.tokens) == ([(0, 8), (8, 10)], words)
    assert (kept.tokens, kept.columns) == (documents[0].tokens, documents[0].columns)


def test_copies_predict_the_same(parser, documents, tmp_path):
    parser.save(tmp_path / "model")
    copies = (
        load(tmp_path / "model"),
        pickle.loads(pickle.dumps(parser)),
        clone(parser).fit(documents),
    )
    for copy in copies:
        assert copy.predict(AWKWARD) == parser.predict(AWKWARD)
        assert copy.score(documents) == 1


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_the_output_is_valid_and_has_every_character(parser, text, run, tmp_path):
    parser.save("model")
    (tmp_path / "text.txt").write_text(text, "utf-8", newline="")
    output = run("predict model text.txt").out
    assert restored(output) == (unicodedata.normalize("NFC", text) if text.strip() else "")
    if text.strip():
        assert_valid(output, tmp_path)
        assert_valid(as_conllu(parser.predict([text, text])), tmp_path)


def test_an_emoji_is_one_token_and_a_sentence_has_an_end(parser):
    emoji, endless = parser.predict(AWKWARD[3:5])
    assert emoji.tokens[:6] == ["Dogs", "😀", "👨‍👩‍👧", "like", "🇳🇴", "🇩🇰"]
    assert max(stop - first for first, stop in endless.sentences) <= 100


def test_reading_in_pieces_changes_nothing(parser, documents, monkeypatch):
    texts = [" ".join(document.text for document in documents), " " * 300, *AWKWARD[:4]]
    whole = parser.predict(texts)
    monkeypatch.setattr(text_parsing, "_CHARACTERS_AT_ONCE", 50)
    monkeypatch.setattr(text_parsing, "_WORDS_AT_ONCE", 20)
    assert parser.predict(texts) == whole == [parser.predict([text])[0] for text in texts]


@pytest.mark.parametrize(
    ("blank", "columns"),
    [
        ((2, 4), ["upos", "feats", "head", "deprel"]),
        ((6, 7), ["lemma", "upos", "xpos", "feats"]),
        ((3, 4, 5), ["lemma", "head", "deprel"]),
        (range(2, 8), []),
    ],
)
def test_a_stage_with_an_empty_column_is_left_out(blank, columns, tmp_path):
    documents = documents_of(treebank(40, blank=blank), tmp_path)
    parser = TextParser().fit(documents)
    assert parser.columns_ == list(parser.predict(["Dogs see cats."])[0].columns) == columns
    assert parser.score(documents) == 1


def test_a_script_without_spaces(tmp_path):
    def unspaced(text):
        text = re.sub(r"# text.*\n|2-3.*\n", "", text).replace("\t_\n", "\tSpaceAfter=No\n")
        forms = sorted(set(re.findall(r"^\d+\t(\S+)", treebank(200), re.MULTILINE)))
        han = {
            form: chr(0x4E00 + 2 * at) + chr(0x4E01 + 2 * at) * (at % 2)
            for at, form in enumerate(forms)
        }
        return re.sub(r"(?m)^(\d+\t)(\S+)", lambda found: found[1] + han[found[2]], text)

    train, test = (documents_of(unspaced(treebank(200, seed)), tmp_path) for seed in (0, 1))
    assert " " not in test[0].text
    assert TextParser().fit(train).score(test) > 0.98


def test_a_treebank_that_shows_no_spacing_still_splits_punctuation_off(tmp_path):
    text = re.sub(r"# text.*\n", "", treebank(40)).replace("SpaceAfter=No", "_")
    (found,) = TextParser().fit(documents_of(text, tmp_path)).predict(["Dogs see cats. Hens see."])
    assert found.tokens == ["Dogs", "see", "cats", ".", "Hens", "see", "."]


@pytest.mark.parametrize(("taught", "met"), ["'\u2019", "\u2019'"])
def test_both_apostrophes_get_one_analysis(taught, met, tmp_path):
    parser = TextParser().fit(documents_of(treebank(40).replace("'", taught), tmp_path))
    known, other = parser.predict([f"Dogs don{x}t see cats." for x in (taught, met)])
    assert (known.tokens[2], other.tokens[2]) == (f"n{taught}t", f"n{met}t")
    assert other.columns == known.columns
    assert other.columns["lemma"][2] == "not"


def test_new_signs_are_split_off(parser):
    (found,) = parser.predict(["“Dogs” see—cats…"])
    assert found.tokens == ["“", "Dogs", "”", "see", "—", "cats", "…"]


def test_a_url_is_one_token(parser):
    (found,) = parser.predict(["Dogs see https://a.org/x.y?z=1&w=2!"])
    assert found.tokens == ["Dogs", "see", "https://a.org/x.y?z=1&w=2", "!"]


@pytest.mark.parametrize(("taught", "met"), [" \u202f", "\u00a0\u00a0"])
def test_a_token_may_hold_a_no_break_space(taught, met, tmp_path):
    documents = documents_of(treebank(60).replace("cats", f"10{taught}000"), tmp_path)
    found = TextParser().fit(documents).predict([f"Dogs see 10{met}000."])
    assert found[0].tokens == ["Dogs", "see", f"10{met}000", "."]
    assert_valid(as_conllu(found), tmp_path)


def test_the_usual_spacing():
    text = "He said \" l' eau ( 3.5 ) is n't \" , 我们 喜欢 。"
    spans = np.array([found.span() for found in re.finditer(r"\S+", text)])
    written, firsts, stops = as_written(text, *spans.T)
    assert written == "He said \"l'eau (3.5) isn't\",我们喜欢。"
    assert [written[a:b] for a, b in zip(firsts, stops, strict=True)] == text.split()


def test_a_byte_order_mark_is_no_part_of_a_token(parser):
    for found in parser.predict(["\ufeffDogs see cats."] * 2):
        assert (found.tokens[0], found.offsets[0]) == ("Dogs", (1, 5))


def test_a_treebank_that_shows_no_spacing_teaches_its_tokens_and_sentences(documents, tmp_path):
    text = re.sub(r"# text.*\n", "", treebank(40)).replace("SpaceAfter=No", "_")
    assert TextParser().fit(documents_of(text, tmp_path)).score(documents) == 1


def test_vectors_serve_the_taggers_and_the_parser_and_may_move(documents, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "vectors.txt"
    words = [*VERBS, *(f"{noun}s" for noun in NOUNS)]
    path.write_text("".join(f"{x} {' '.join(map(str, rng.normal(size=20)))}\n" for x in words))
    TextParser(features=[Words(), Embeddings(path)]).fit(documents).save(tmp_path / "model")
    moved = load(tmp_path / "model", features=Embeddings(path.rename(tmp_path / "moved.txt")))
    assert len(moved._model.encoders()) == len(moved._model.stages["tags"]) + 1
    assert moved.score(documents) == 1


def test_the_commands_answer_as_python_does(parser, run, tmp_path):
    documents = documents_of(treebank(60), tmp_path)
    assert "lemma, upos" in run("train treebank.conllu -o model --task text").err
    assert load("model").predict(AWKWARD) == parser.predict(AWKWARD)
    assert run("predict model treebank.conllu").out == treebank(60)
    (tmp_path / "bare.conllu").write_text(treebank(60, blank=range(2, 8)))
    assert run("predict model bare.conllu").out == treebank(60)
    assert run("predict model - --format lines", "Dogs see. Cats\nHens").out.count("# text") == 2
    assert "# text = Dogs see.\n1" in run("predict model - --format columns", "Dogs\nsee.\n").out
    scores = json.loads(run("evaluate model treebank.conllu --json").out)
    assert scores["las"]["f1"] == parser.score(documents)
    assert "sentences" in run("evaluate model treebank.conllu").out
    for command in (
        "predict model - --nbest 2",
        "inspect model",
        "explain model treebank.conllu",
        "convert model other.crfsuite",
        "tune treebank.conllu --task text",
        "train treebank.conllu -o other --task text --dev treebank.conllu",
        "train treebank.conllu -o other --task text --l2 1",
    ):
        assert re.search("TextParser|--task text|several models", run(command, code=2).err)


def test_bad_input(parser, documents):
    for call, message in (
        (lambda: parser.predict("A text."), "a list of texts"),
        (lambda: parser.predict([["a\tb"]]), "no line end or tab"),
        (lambda: parser.predict([None]), "must be a text"),
        (lambda: TextParser().fit(["A text."]), "read_documents"),
        (lambda: TextParser(features=[Words(), len]).fit(documents), "only Embeddings"),
        (lambda: tune(TextParser(), documents, None), "nothing to tune"),
    ):
        with pytest.raises(InputError, match=message):
            call()


def random_analysis(text, rng):
    """Any tokens, words, sentences, tags and trees."""

    def cuts(size, chance):
        inner = np.flatnonzero(rng.random(size - 1) < chance) + 1
        return list(zip([0, *inner.tolist()], [*inner.tolist(), size], strict=True))

    document, tokens = Document(1, [], [], text=text), cuts(len(text), 0.7)
    for first, stop in cuts(len(tokens), 0.2):
        begin = len(document.tokens)
        for a, b in tokens[first:stop]:
            words = [text[a:b]] if rng.random() < 0.7 else rng.choice([*"abA"], rng.integers(2, 4))
            document.tokens += map(str, words)
            document.offsets += [(a, b)] * len(words)
        document.sentences.append((begin, len(document.tokens)))
    values = {
        "lemma": ["_", "x", "y"],
        "upos": ["X", "NOUN"],
        "xpos": ["p", "q"],
        "feats": ["Case=Nom", "Case=Nom|Typo=Yes", "_"],
        "deprel": ["obj", "obj:a", "det", "punct"],
    }
    for name, own in values.items():
        document.columns[name] = rng.choice(own, len(document.tokens)).tolist()
    heads = (range(stop - first) for first, stop in document.sentences)
    document.columns["head"] = [head for own in heads for head in own]
    return document


@pytest.mark.parametrize("seed", range(10))
def test_the_scores_equal_the_official_scorers(seed):
    rng = np.random.default_rng(seed)
    text = "".join(rng.choice([*"ab"], 600))
    gold, found = ([random_analysis(text, rng)] for _ in range(2))
    official = udeval.evaluate(
        *(udeval.load_conllu(io.StringIO(as_conllu(x)), "", {}) for x in (gold, found))
    )
    names = {"feats": "UFeats", "all_tags": "AllTags"}
    scores = treebank_scores(gold, found)
    assert len(scores) == 13
    for name, counts in scores.items():
        due = official[
            names.get(name) or (name.title() if name.title() in official else name.upper())
        ]
        assert (counts.correct, counts.predicted, counts.gold) == (
            due.correct,
            due.system_total,
            due.gold_total,
        )
