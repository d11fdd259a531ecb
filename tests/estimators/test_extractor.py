import itertools
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from structlearn import EntityExtractor, compare, highlight, load, review, tune
from structlearn.errors import InputError
from structlearn.features import Embeddings, Lexicon, Words
from structlearn.tasks.extraction.calibration import fit_calibration
from tests.toy_texts import joined, labelled_texts
from tests.toy_vectors import KNOWN, UNSEEN, write_vectors

X, y = labelled_texts(40)
TEST = labelled_texts(20, seed=1)


@pytest.fixture(scope="module", params=[False, True], ids=["flat", "nested"])
def nested(request):
    return request.param


@pytest.fixture(scope="module")
def model(nested):
    return EntityExtractor().fit(*labelled_texts(40, nested=nested))


def quick(**arguments):
    return EntityExtractor(calibrate=False, **arguments)


def test_offsets_index_the_users_string_and_copies_agree(model, nested, tmp_path):
    X, y = labelled_texts(20, seed=1, nested=nested)
    assert model.nested_ == nested
    assert list(model.classes_) == ["LOC", *["ORG"] * nested, "PER"]
    assert model.predict(pd.Series(["", *X, " \n"])) == [[], *y, []]
    assert model.predict([]) == model.predict_entities([]) == []
    model.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        found, expected = (each.predict_entities(X)[0] for each in (copy, model))
        assert [x[:3] for x in found] == y[0]
        assert [x[3] for x in found] == pytest.approx([x[3] for x in expected])


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
def test_a_model_of_sentences_reads_a_long_document(model, nested, gap):
    text, spans = joined(*labelled_texts(300, seed=2, nested=nested), gap)
    assert model.predict([text]) == [spans]


def test_one_long_document_trains_a_model(nested):
    text, spans = joined(*labelled_texts(200, nested=nested), " ")
    other = joined(*labelled_texts(100, seed=3, nested=nested), " ")
    model = EntityExtractor().fit([text], [spans])
    assert model.score([other[0]], [other[1]]) > 0.99
    assert min(entity[3] for entity in model.predict_entities([other[0]])[0]) > 0.5


def test_confidences_before_calibration_equal_enumeration(nested):
    model = quick(l2=30.0, nested=nested).fit(X, y)
    model._calibration, text = (1.0, 0.0), "Ann Lee"
    options = [[[], [(*ends, "LOC")], [(*ends, "PER")]] for ends in ((0, 7), (0, 3), (4, 7))]
    outputs = [a + b + c for a, b, c in itertools.product(*options) if nested or not (a and b + c)]
    chances = softmax([model.explain(text, output).score for output in outputs])
    [found] = model.predict_entities([text])
    assert [x[:3] for x in found] == outputs[chances.argmax()] != []
    for *span, chance in found:
        assert chance == pytest.approx(chances @ [tuple(span) in x for x in outputs])


def test_calibration_is_logistic_regression_on_the_log_odds():
    rng = np.random.default_rng(0)
    odds = rng.normal(1, 3, 20_000)
    is_right = rng.random(len(odds)) < 1 / (1 + np.exp(1.5 - 0.3 * odds))
    peer = LogisticRegression().fit(odds[:, None], is_right)
    found = fit_calibration(1 / (1 + np.exp(-odds)), is_right)
    assert found == pytest.approx((peer.coef_[0, 0], peer.intercept_[0]), abs=0.01)


def test_confidences_are_the_share_that_is_right():
    def noisy(n, seed):
        X, y = labelled_texts(n, seed)
        coins = np.random.default_rng(seed).random(n) < 0.6
        return X, [own * int(coin) for own, coin in zip(y, coins, strict=True)]

    (X, y), test = noisy(300, 0), noisy(500, 1)
    for model in (
        EntityExtractor().fit(X, y),
        EntityExtractor().fit(X[:150], y[:150], None, X[150:], y[150:]),
    ):
        found = model.predict_entities(test[0])
        pairs = [
            (x[3], x[:3] in given) for own, given in zip(found, test[1], strict=True) for x in own
        ]
        assert np.mean(pairs, axis=0) == pytest.approx([0.6, 0.6], abs=0.08)


def test_spans_that_do_not_fit_are_counted_and_scores_are_against_the_originals():
    texts = ["Oslo-bound Limans", *X]
    spans = [[(0, 4, "LOC"), (10, 11, "LOC"), (11, 15, "LOC")], *y]
    with pytest.warns(UserWarning, match="span") as caught:
        model = quick().fit(texts * 2, spans * 2)
    assert [str(warning.message)[:50] for warning in caught] == [
        "Moved 2 spans to the ends of whole tokens, such as",
        "Left out of training 2 spans with no token, such a",
    ]
    assert model.predict(texts[:1]) == [[(0, 4, "LOC"), (11, 17, "LOC")]]
    assert model.score(texts[:1], spans[:1]) == pytest.approx(2 / 5)
    spans[0].pop(1)
    by_pattern = quick(pattern=r"Lima|\w+|\S").fit(texts * 3, spans * 3)
    assert by_pattern.set_params(pattern=None).score(texts[:1], spans[:1]) == 1


def test_words_are_cut_where_the_spans_need_it(tmp_path):
    def data(numbers):
        texts = [f"Cafe\u0301Rice {n}{'kg' if n % 2 else 'ML'} ref A{n}" for n in numbers]
        spans = [(5, 9, "FOOD"), (10, 12, "SIZE"), (12, 14, "UNIT"), (20, 22, "ID")]
        return texts, [spans] * len(texts)

    EntityExtractor().fit(*data(range(10, 40))).save(tmp_path / "model")
    texts, spans = data(range(50, 60))
    assert load(tmp_path / "model").predict(texts) == spans
    assert quick().fit(X, y).explain("10kg").words == ["10kg"]


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_model_of_sentences_does_not_cut_an_entity_that_it_has_learnt(goes_on, tmp_path):
    X, y = labelled_texts(400)
    texts, spans = ["we met Yahoo! Japan now"], [[(7, 19, "LOC")]]
    model = quick(warm_start=True).fit(X, y) if goes_on else quick()
    model.fit(X + texts * 7, y + spans * 7).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(["", *texts, X[0]]) == [[], *spans, y[0]]
    assert len(model._task().inputs(["Ask Carl now! Carl left."])) == 2


def test_models_with_the_shorter_form_of_splitting_still_predict():
    model = quick().fit(X, y)
    model._splitting = [None, True]
    assert model.predict(X) == y


def test_of_spans_that_cross_the_longer_stays():
    texts, spans = ["a b c d e"] * 3, [[(0, 3, "X"), (2, 7, "Y"), (4, 5, "Z"), (2, 7, "Y")]] * 3
    with pytest.warns(UserWarning, match=r"3 spans that cross .* \(0, 3, 'X'\) in example 0"):
        assert quick().fit(texts, spans).predict(texts[:1]) == [[(2, 7, "Y"), (4, 5, "Z")]]
    with pytest.warns(UserWarning, match="3 spans within others"):
        assert quick(nested=False).fit(texts, [own[1:] for own in spans]).predict(texts[:1]) == [
            [(2, 7, "Y")]
        ]


@pytest.mark.parametrize("labels", [["1", "2"], ["B-x", "I"], ["a b", "é-E"]])
def test_any_names_of_labels_and_scripts_without_spaces(labels):
    texts, spans = (
        ["我在北京见了王明", "王明去了北京吗"],
        [[(2, 4, labels[0]), (6, 8, labels[1])], [(0, 2, labels[1]), (4, 6, labels[0])]],
    )
    [found] = EntityExtractor().fit(texts * 5, spans * 5).predict_entities(["王明在北京"])
    assert [x[:3] for x in found] == [(0, 2, labels[1]), (3, 5, labels[0])]


def test_feature_lists(tmp_path):
    def data(words):
        pairs = [(f"see {word} now", [(4, 11, kind)]) for kind in words for word in words[kind]]
        return map(list, zip(*pairs, strict=True))

    sources = (
        Embeddings(write_vectors(tmp_path / "v.txt")),
        Lexicon(KNOWN["A"] + UNSEEN["A"]),
        (lambda words: [word in KNOWN["A"] + UNSEEN["A"] for word in words]),
    )
    for source in sources:
        assert quick(features=[Words(), source]).fit(*data(KNOWN)).score(*data(UNSEEN)) > 0.95
    assert quick(features=[Words()]).fit(X, y).objective_ == quick().fit(X, y).objective_


def test_weights_validation_and_further_training(nested):
    X, y = labelled_texts(40, nested=nested)
    wrong = [[(a, b, "PER") for a, b, _ in own] for own in y]
    assert EntityExtractor().fit(X + X, y + wrong, [1] * 40 + [0] * 40).score(X, y) == 1
    model = quick(scoring="f1").fit(X[:5], y[:5], X_val=X[5:], y_val=y[5:])
    assert model.validation_score_ == pytest.approx(model.score(X[5:], y[5:]))
    model = quick().fit(X, y)
    for _ in range(10):
        model.partial_fit(["Sell Acme now", *X[:3]], [[(5, 9, "FIRM")], *y[:3]])
    assert model.predict(["Sell Acme now", X[9]]) == [[(5, 9, "FIRM")], y[9]]


def test_an_explanation_covers_all_of_a_text(model):
    text, spans = joined(X[:3], y[:3], "\n")
    why = model.explain(text, against=spans[:-1])
    assert why.output == spans
    assert sum(share.share for share in why.shares) == pytest.approx(why.score)
    sites = {site for share in why.shares for site in share.sites}
    assert " ".join(why.words[site] for site in sorted(sites)) == text[slice(*spans[-1][:2])]
    with pytest.raises(InputError, match="can never give"):
        model.explain("Oslo", [(0, 2, "LOC")])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tuning_and_comparing_count_characters(nested, tmp_path):
    X, y = labelled_texts(24, nested=nested)
    X[-1], y[-1] = "<script>Oslo's</script>", [(8, 11, "<b>")]
    tuning = tune(quick(), X[:4], y[:4], X_val=X[4:], y_val=y[4:], l1=0.0, l2=0.5)
    assert tuning.score == pytest.approx(tuning.estimator.score(X[4:], y[4:]), abs=0.03)
    page = tmp_path / "page.html"
    result = compare(
        quick(), X[:16], y[:16], X[16:], y[16:], families=["log", "hinge"], report=page
    )
    for family in result.families.values():
        assert family.test_score == pytest.approx(family.tuning.estimator.score(X[16:], y[16:]))
    assert "<mark" in page.read_text("utf-8")
    assert "<script>Oslo" not in page.read_text("utf-8")
    assert cross_val_score(clone(quick()), X[:-1], y[:-1], cv=2).min() > 0.5


def test_review_finds_planted_mistakes_and_what_is_new(model, nested):
    X, y = labelled_texts(60, nested=nested)
    removed, y[7] = y[7][0], y[7][1:]
    y[30] = [(*y[30][0][:2], "LOC"), *y[30][1:]]
    first, second, *_ = review(EntityExtractor(), X, y, cv=3)
    assert (first.example, first.doubted, second.example) == (7, removed, 30)
    ranked = review(model, [X[0], "Then Xi Wu saw Cairo Airport", X[0], ""])
    assert [finding.example for finding in ranked] == [1, 0, 3]


def test_review_takes_few_texts_and_few_entities():
    texts, spans = zip(*(joined(*labelled_texts(30, seed), " ") for seed in range(3)), strict=True)
    removed = spans[1].pop(4)
    first = review(EntityExtractor(), texts, spans)[0]
    assert (first.example, first.doubted) == (1, removed)
    assert 0 not in [x.example for x in review(EntityExtractor(), X[:4], [y[0], [], [], []])]
    with pytest.raises(InputError, match="y has no span"):
        review(EntityExtractor(), X[:4], [[]] * 4)


def test_highlighting_spells_out_only_what_could_steer():
    text = "昨日\u300010\u202f000 co\u00adop \u200fא ก\u200bข 🏴\U000e0067\U000e007f \U0001fae9"
    assert repr(highlight(text, [])) == text
    assert repr(highlight("\u202e\x9b\r\ud800", [])) == r"\u202e\x9b\r\ud800"


def test_highlighted_text_stays_text():
    text = "<i>Bank of Oslo\x1b[2J"
    marked = highlight(text, [(11, 15, "L<", 0.987), (3, 15, "ORG")])
    assert repr(marked) == "<i>[Bank of [Oslo L< 0.99] ORG]\\x1b[2J"
    assert "\x1b[2J" not in marked.to_text(colour=True)
    page = marked._repr_html_()
    assert "&lt;i&gt;" in page
    assert "L&lt;" in page
    assert page.count("<mark") == page.count("</mark>") == 3


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ("Ann", [[(0, 3, "P")]], "Put one text in a list"),
        ([["Ann"]], [[(0, 1, "P")]], "use SequenceTagger"),
        (["Ann"], [[(0, 4, "P")]], "out of range"),
        (["Ann"], [[(2, 2, "P")]], "empty or reversed"),
        (["Ann"], [[(0, 3, 1)]], "needs a string"),
        (["Ann"], [[]], "y has no span"),
        (["Ann"], [[], []], "there are 1 texts"),
        (["Ann"], None, "needs y"),
    ],
)
def test_refusals(X, y, message):
    with pytest.raises(InputError, match=message):
        EntityExtractor().fit(X, y)


def test_long_nested_spans_are_counted_if_they_are_left_out():
    X, y = labelled_texts(60, nested=True)
    X, y = [*X, "a " * 20], [*y, [(0, 39, "PER")]]
    with pytest.warns(UserWarning, match="1 span of over 12 tokens"):
        quick().fit(X, y)
    assert quick(max_length=20).fit(X * 3, y * 3).predict(X[-1:]) == y[-1:]


def test_the_command_reads_a_file_whole_if_the_model_learnt_from_such_texts(run, tmp_path):
    texts = [f"To:\r\n{n} Elm Rd\r\nOslo\r\nThanks\r\n" for n in range(10, 30)]
    quick().fit(texts, [[(5, 20, "ADDRESS")]] * 20).save(tmp_path / "model")
    (tmp_path / "letter.txt").write_bytes(texts[0].encode())
    [found] = json.loads(run("predict model letter.txt").out)["entities"]
    assert found["text"] == "10 Elm Rd\r\nOslo"
    assert len(run("predict model letter.txt --format lines").out.splitlines()) == 4


def test_the_commands_review_and_highlight(run, tmp_path, nested):
    X, y = labelled_texts(40, nested=nested)
    records = [
        {"text": text, "label": own[at == 7 :]}
        for at, (text, own) in enumerate(zip(X, y, strict=True))
    ]
    (tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, records)))
    first = json.loads(run("review export.jsonl --cv 3 --top 1 --json").out)
    assert (first["example"], first["doubted"]) == (8, list(y[7][0]))
    assert run("review export.jsonl --cv 3").out.startswith("text 8: 0.")
    run("train export.jsonl -o model")
    assert load("model").nested_ == nested
    assert re.fullmatch(
        r"\[Carl PER .*\] flew to \[Oslo LOC .*\]\.\n",
        run("predict model - --to highlight", "Carl flew to Oslo.").out,
    )
    assert run("review - --model model", f"{X[0]}\nXi Wu saw Cairo").out.startswith("text 2")
    (tmp_path / "pool").mkdir()
    (tmp_path / "pool" / "letter.txt").write_text("Xi Wu saw Cairo")
    assert "(file letter.txt)" in run("review pool --model model").out
    found = json.loads(run("review - --model model --json", '\n{"id": 9, "text": "Xi Wu"}').out)
    assert (found["line"], found["id"]) == (2, 9)
