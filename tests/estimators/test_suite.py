import itertools

import numpy as np
import pytest
from scipy.special import softmax

from structlearn import (
    HMM,
    DependencyParser,
    Graph,
    GraphLabeler,
    LinearClassifier,
    MultilabelClassifier,
    NaiveBayes,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
    compare,
    load,
)
from structlearn.features import Embeddings, Kernel, Words
from structlearn.schemes import spans_to_tags, tags_to_spans
from tests.estimators.suite import (
    Compares,
    EstimatorSuite,
    Explains,
    FindsEntities,
    HasCommands,
    HasCommandsForSequences,
    TakesAllowed,
    WarmStarts,
)
from tests.hard_inputs.problems import Choice
from tests.structures.test_tree import all_heads
from tests.toy_spans import nested_words, nestings, segmented_words
from tests.toy_trees import as_conllu, clauses
from tests.toy_vectors import write_vectors

WORDS, SPANS = segmented_words(25)
TAGS = list(map(spans_to_tags, SPANS, map(len, WORDS)))
TAGGINGS = list(map(list, itertools.product(["B-A", "B-B", "I-A", "I-B", "O"], repeat=3)))


def blocks(text):
    return [[row.split() for row in block.splitlines()] for block in text.strip().split("\n\n")]


class Tags(EstimatorSuite, TakesAllowed, FindsEntities, HasCommandsForSequences):
    X, y, x = WORDS, TAGS, ["a0", "new", "b1"]
    with_new_label = [["c0", "a0"]], [["B-0", "B-A"]]
    spans = staticmethod(tags_to_spans)

    def outputs(self):
        return TAGGINGS

    def text(self, X, y):
        return "\n".join("".join(map("{} {}\n".format, *pair)) for pair in zip(X, y, strict=True))

    def written(self, output):
        return [[row[-1] for row in block] for block in blocks(output)]


class TestTagger(Tags, Compares, Explains, WarmStarts):
    new = staticmethod(SequenceTagger)


class TestTaggerOfHigherOrder(Tags, Compares, Explains, WarmStarts):
    options = "--order 3"

    def new(self):
        return SequenceTagger(order=3)


class TestTaggerWithStates(Tags, Compares, Explains, WarmStarts):
    options = "--order 2 --sublabels 2"

    def new(self):
        return SequenceTagger(order=2, sublabels=2)


class WithVectors:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def vectors(cls, tmp_path_factory):
        path = write_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt")
        cls.features = [Words(), Embeddings(path)]
        cls.options = f"{super().options} --embeddings {path}"


class TestTaggerWithVectors(WithVectors, Tags, Compares, Explains, WarmStarts):
    def new(self):
        return SequenceTagger(features=self.features)


class TestHMM(Tags, Explains):
    new, options = staticmethod(HMM), "--loss joint"


class TestTaggerWithAKernel(Tags):
    def new(self):
        return SequenceTagger(features=Kernel("poly", degree=2))

    def scores(self, model):
        return model.log_probability([self.x] * len(TAGGINGS), TAGGINGS)

    def test_the_commands_answer_as_python_does(self, model, run, tmp_path):
        """They cannot train it, but they can use it."""
        (tmp_path / self.file).write_text(self.text(self.X, self.y))
        model.save("model")
        assert self.written(run(f"predict model {self.file}").out) == model.predict(self.X)


class TestSegmenter(Tags, Compares, Explains, WarmStarts):
    new, y, options, score_key = staticmethod(Segmenter), SPANS, "--task segment", "f1"
    with_new_label = [["c0", "a0"]], [[(0, 1, "0"), (1, 2, "A")]]
    spans, metric = staticmethod(list), "f1"

    def outputs(self):
        return list(map(list, dict.fromkeys(tuple(tags_to_spans(tags)) for tags in TAGGINGS)))

    def sites(self, output):
        return [tag[-1] for tag in spans_to_tags(output, len(self.x))]

    def text(self, X, y):
        return super().text(X, list(map(spans_to_tags, y, map(len, X))))

    def written(self, output):
        return list(map(tags_to_spans, super().written(output)))


class TestNestedSegmenter(
    EstimatorSuite, TakesAllowed, FindsEntities, Compares, Explains, WarmStarts
):
    (X, y), x = nested_words(25), ["a0", "a2"]
    with_new_label = [["c0", "a0"]], [[(0, 2, "0"), (1, 2, "A")]]
    spans, metric = staticmethod(list), "f1"

    def new(self):
        return Segmenter(nested=True)

    def outputs(self):
        return nestings(2, "AB", 2)

    def sites(self, output):
        return [next((name for s, e, name in output if s <= t < e), "O") for t in range(2)]


class TestParser(EstimatorSuite, Compares, TakesAllowed, WarmStarts, HasCommandsForSequences):
    new, options, file, score_key = (
        staticmethod(DependencyParser),
        "--task parse",
        "corpus.conllu",
        "las",
    )
    X, y = clauses(20)
    x = tuple(word | {"form": "new"} for word in X[0][:3])
    with_new_label = [X[0]], [[(head, name.replace("obj", "agent")) for head, name in y[0]]]
    text, metric = staticmethod(as_conllu), "las"

    def trees(self, projective):
        choices = [
            [
                [(head, name) for name in (["amod", "nsubj", "obj"] if head else ["root"])]
                for head in heads
            ]
            for heads in all_heads(3, projective)
        ]
        return [list(tree) for words in choices for tree in itertools.product(*words)]

    def outputs(self):
        return self.trees(projective=True)

    def impossible_outputs(self):
        return [tree for tree in self.trees(projective=False) if tree not in self.outputs()]

    def sites(self, output):
        return [relation for _, relation in output]

    def scores(self, model):
        return model.log_probability([self.x] * len(self.outputs()), self.outputs())

    def expected_probabilities(self, model, chances):
        heads = [[head for head, _ in tree] for tree in self.outputs()]
        return np.einsum("o,owh->wh", chances, np.eye(4)[heads])

    def written(self, output):
        return [[(int(row[6]), row[7]) for row in block] for block in blocks(output)]


def star(words):
    return Graph([[word] for word in words], [(0, node) for node in range(1, len(words))])


class TestGraph(EstimatorSuite, Compares, Explains, TakesAllowed, WarmStarts):
    X, y, x = list(map(star, WORDS)), TAGS, star(["a0", "new", "b1"])
    with_new_label = [star(["c0", "a0"])], [["B-0", "B-A"]]

    def new(self):
        return GraphLabeler("log")

    def outputs(self):
        return TAGGINGS


class TestGraphWithStates(TestGraph):
    def new(self):
        return GraphLabeler("log", sublabels=2)


class TestGraphOfMarginals(TestGraph):
    """It gives each node its likeliest label, which need not make the best output."""

    new, families = staticmethod(GraphLabeler), ("marginal", "hinge")

    def likeliest(self, model, chances):
        return model.classes_[self.expected_probabilities(model, chances).argmax(axis=1)].tolist()

    def test_the_prediction_is_the_best_output(self, model):
        assert model.predict([self.x])[0].tolist() == self.likeliest(
            model, softmax(self.scores(model))
        )

    def test_allowed_is_obeyed(self, model):
        for label in model.classes_:
            chances = softmax(self.scores(model)) * [tags[1] == label for tags in TAGGINGS]
            (found,) = model.predict([self.x], allowed=[{1: label}])
            assert found.tolist() == self.likeliest(model, chances)


TEXTS = [" ".join(words) for words in WORDS]
KINDS = [tags[0][-1] for tags in TAGS]


class Classes(EstimatorSuite, Explains, HasCommands):
    X, y, x = TEXTS, KINDS, "a0 b0 new"
    with_new_label = ["c0 a0", "a0"], ["0", "A"]
    options, file, reading = "--task classify", "texts.csv", "--word-column text"

    def outputs(self):
        return ["A", "B", "O"]

    def text(self, X, y):
        return "text,label\n" + "".join(map("{},{}\n".format, X, y))

    def written(self, output):
        return [row.split(",")[-1] for row in output.splitlines()[1:]]


class TestClassifier(Classes, Compares, WarmStarts):
    new = staticmethod(LinearClassifier)


class TestClassifierWithStates(Classes, Compares, WarmStarts):
    options = "--task classify --sublabels 3"

    def new(self):
        return LinearClassifier(sublabels=3)


class TestClassifierWithVectors(WithVectors, Classes, WarmStarts):
    x = "a0 b0 o0"

    def new(self):
        return LinearClassifier(features=self.features)


class TestNaiveBayes(Classes):
    new, options = staticmethod(NaiveBayes), "--task classify --loss joint"


class TestLabelSets(EstimatorSuite, Compares, Explains):
    X, y, x = TEXTS, [[int(word in x) for word in ("a0", "b0", "a2")] for x in WORDS], "a1 new"

    def new(self):
        return MultilabelClassifier(pairs="all")

    def outputs(self):
        return list(map(list, itertools.product([0, 1], repeat=3)))

    def expected_probabilities(self, model, chances):
        return chances @ self.outputs()


class TestOwnStructure(EstimatorSuite, Compares, Explains):
    X, y, x = [dict.fromkeys(words, 1.0) for words in WORDS], KINDS, {"a0": 1.0, "b0": 1.0}
    metric = None

    def new(self):
        return StructuredPredictor(Choice(["A", "B", "O"]), "log")

    def outputs(self):
        return ["A", "B", "O"]

    def load(self, path):
        return load(path, structure=Choice(["A", "B", "O"]))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_compare_leaves_out_the_families_that_cannot_be_trained():
    class BestOnly:
        features, argmax = Choice(["A", "B", "O"]).features, Choice(["A", "B", "O"]).argmax

    X, estimator = TestOwnStructure.X, StructuredPredictor(BestOnly(), "perceptron")
    result = compare(estimator, X[:18], KINDS[:18], X[18:], KINDS[18:])
    assert list(result.families) == ["perceptron"]

    rings = [Graph(x.nodes, [*x.edges, (1, 2)]) for x in TestGraph.X if len(x.nodes) > 2]
    y = [tags for tags in TAGS if len(tags) > 2]
    result = compare(GraphLabeler(), rings[5:], y[5:], rings[:5], y[:5], families=["log", "risk"])
    assert list(result.families) == ["log"]
    assert "without loops" in result.skipped["risk"]
