"""What one kind of output is, for the estimators, the commands, tuning and feedback alike."""

import contextlib
import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._arrays import Floats, Ints, split
from structlearn.data.codes import LABEL_MASK
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, distinct_labels, number_labels, sort_labels, typed_like
from structlearn.data.partial import is_partial, named_labels, partly_known
from structlearn.errors import InputError
from structlearn.features.base import Encoder, Specification
from structlearn.features.choice import token_encoder
from structlearn.features.hashing import NAME_BITS
from structlearn.features.specification import specification
from structlearn.limits import MAX_LABELS
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.losses.cost import Cost
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.hidden import Hidden
from structlearn.tasks import costs, tallies
from structlearn.tasks.tallies import Gold, Metric

_TOL_WITH_VECTORS = 0.01
"""Each pass costs more with them, and held-out scores have levelled off by then."""
_ABSENT = object()
_DOMINANT = 0.9
"""Once one label has this share, accuracy hardly tells a useful model from a constant one."""


@dataclass(frozen=True)
class Summary:
    """What some examples say about the model that they need. Those of batches add up."""

    encoder: Encoder
    labels: list[Label]
    partial: bool = False
    n_sites: int = 0
    weight: float = 0.0
    """Of all the sites."""
    tally: Any = None
    """The sums of `Task.tally`. None if no outputs were seen."""

    def __add__(self, other: "Summary") -> "Summary":
        # In place, to spare a copy of the vocabulary. If Dask repeats it, nothing changes.
        self.encoder.merge(other.encoder)
        return Summary(
            self.encoder,
            sort_labels(list({*self.labels, *other.labels})),
            self.partial or other.partial,
            self.n_sites + other.n_sites,
            self.weight + other.weight,
            self.tally + other.tally,
        )


@dataclass(frozen=True)
class WeightChoice:
    """Which weights a new model has."""

    tied: tuple[str, ...] = ()
    """The tied groups of parts that have weights."""
    intercept: bool | None = False
    """None leaves it to the features, which need one if they lie far from zero."""
    all_pairs: bool = True
    min_count: int = 1
    non_negative_edges: bool = False
    pooled_agreement: bool = False
    """Let a few known labels show that neighbours agree, without showing it of each label."""


class Problem(NamedTuple):
    """The arguments of an `Objective`."""

    structure: Structure
    layout: Layout
    training: TrainingSet
    loss: Loss
    penalty: Penalty


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """By default, an output has a label at each site of a sequence.

    Its fields are named after an estimator's arguments, and `check` validates them.
    """

    estimator: ClassVar[str]
    """The class that `load` gives back."""
    structures: ClassVar[tuple[str, ...]]
    """Those that its model files may hold."""
    losses: ClassVar[tuple[str, ...]] = ("log", "perceptron", "hinge", "softmax_margin", "risk")
    """Those that `compare` tries by default."""
    metrics: ClassVar[tuple[str, ...]] = (
        "accuracy",
        "balanced_accuracy",
        "cost",
        "exact_match",
        "f1",
        "rare_f1",
    )
    """The scores that can be counted on its outputs. `score` gives the first."""
    fixed_labels: ClassVar[tuple[int, ...]] = ()
    takes_partial_labels: ClassVar[bool] = False
    reads_rows: ClassVar[bool] = False
    """Whether X is a table or a matrix, with a row for each example."""
    has_sites: ClassVar[bool] = True
    """Whether an output is a label, or more, for each of several sites."""
    gives_alternatives: ClassVar[bool] = True
    """Whether its structure has `nbest` and `sample`."""
    gives_entities: ClassVar[bool] = False
    has_stages: ClassVar[bool] = False
    """Whether it is several models, each with a training of its own."""
    nouns: ClassVar[tuple[str, str]] = ("sequence", "token")
    """What a report calls an example, and one of its sites."""

    loss: Any = "log"
    cost: Any = "hamming"
    class_weight: Any = None
    decode: Any = "map"
    features: Any = "auto"
    hash_bits: Any = None
    all_pairs: Any = True
    min_count: Any = 1
    sublabels: Any = 1
    label_totals: Any = None
    """Once trained, the weight of each label's sites."""

    @classmethod
    def of(cls, source: object) -> Self:
        """From an estimator's arguments, and from what it keeps of training under `_names`."""
        task = object.__new__(cls)  # A frozen class's __init__ takes as long as a short prediction.
        state = vars(task)
        for name, hidden, default in _fields(cast(Any, cls)):
            if (value := getattr(source, name, _ABSENT)) is _ABSENT:
                value = getattr(source, hidden, default)
            state[name] = value
        task.__post_init__()
        return task

    def __post_init__(self) -> None:
        pass

    @classmethod
    def fits(cls, model: Model) -> bool:
        """Whether a model from a file can be one of its own."""
        return model.structure.of_states.name in cls.structures and not model.stages

    # The arguments.

    def check(self) -> None:
        self.check_features()
        self.weight_choice(0)
        arguments.count("sublabels", self.sublabels)
        costs.check_cost(self.cost)
        costs.check_class_weight(self.class_weight)

    def check_features(self) -> None:
        self.specification()
        bits = self.hash_bits
        is_integer = isinstance(bits, int | np.integer) and bits is not True
        if bits is not None and not (is_integer and bits in NAME_BITS):
            raise InputError(
                f"hash_bits must be None or an integer from 1 to {NAME_BITS[-1]}, not {bits!r}"
            )

    def specification(self) -> Specification:
        return specification(self.features, tokens=False)

    def loss_class(self) -> type[Loss]:
        if costs.is_named(self.loss, "joint"):
            raise InputError("the joint loss has estimators of its own: HMM and NaiveBayes")
        return LOSSES[arguments.choice("loss", self.loss, LOSSES)]

    def gives_probabilities(self) -> bool:
        with contextlib.suppress(InputError):
            return self.loss_class().smooth
        return False

    def adjusted(self, plan: TrainingPlan) -> TrainingPlan:
        """The plan as far as it suits this task. Refuses arguments that would have no effect."""
        if not (self.decodes_by_cost() or plan.uses_cost):
            aware = ", ".join(name for name, loss in LOSSES.items() if loss.cost_aware)
            decoding = ', or decode="min_cost"' if plan.loss.smooth else ""
            unused = (
                f"would have no effect with loss={plan.loss.name!r}. Use one of the losses "
                f"{aware}{decoding}."
            )
            if not costs.is_named(self.cost, "hamming"):
                raise InputError(f"cost {unused}")
            if self._weighs_costs():
                raise InputError(f"class_weight scales the cost, so it {unused}")
        if self._weighs_costs() and self.has_whole_cost():
            raise InputError(
                'class_weight scales the cost of single labels, so it cannot go with "zero_one"'
            )
        if self.sublabels > 1:
            if self.has_whole_cost() and plan.uses_cost:
                raise InputError('cost="zero_one" needs whole outputs, so `sublabels=1`')
            plan = plan.for_partial_labels(False, "hidden states")
        if plan.tol is None and plan.loss.smooth and self.specification().has_pretrained:
            return dataclasses.replace(plan, tol=_TOL_WITH_VECTORS)
        return plan

    def has_whole_cost(self) -> bool:
        return costs.is_named(self.cost, "zero_one")

    def _weighs_costs(self) -> bool:
        return self.class_weight is not None and self.has_sites

    def class_weights(self, labels: list[Label]) -> Floats:
        return costs.class_weights(self.class_weight, labels, self.label_totals)

    def cost_matrix(self, labels: list[Label]) -> NDArray[np.float64] | None:
        """[gold, predicted], for training and decoding. None for the cost of the whole output."""
        matrix = costs.cost_matrix(self.cost, labels)
        if matrix is None or not self._weighs_costs():
            return matrix
        return matrix * self.class_weights(labels)[:, None]

    # Reading X and y.

    def examples(self, X: Any) -> list[Any]:
        """X as a list, of which any part is an X again."""
        return Sequences(X).items

    def inputs(self, X: Any, name: str = "X") -> Inputs:
        return Sequences(X, name)

    def outputs(self, y: Any, X: Any, name: str = "y") -> Inputs:
        return Sequences(y, name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> Labelled:
        """Without a `model` to read them for, they are training data."""
        return Labelled(self.inputs(X, f"X{suffix}"), self.outputs(y, X, f"y{suffix}"))

    def admitted(self, data: Labelled) -> Labelled:
        """Repairs or refuses training outputs that the arguments rule out."""
        return data

    def is_partial(self, outputs: Inputs) -> bool:
        return self.takes_partial_labels and is_partial(outputs)

    def labels_in(self, outputs: Inputs) -> list[Label]:
        """The distinct labels, checked and sorted."""
        return (named_labels if self.is_partial(outputs) else distinct_labels)(outputs)

    def labels_without_outputs(self, classes: list[Any], model: Model | None) -> list[Any]:
        """For a start with no outputs to look at. Refuses arguments that would need them."""
        if self.sublabels > 1:
            raise InputError("hidden states are learnt from labels: use `sublabels=1`")
        return classes

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        """The code of each site of some whole outputs."""
        return number_labels(outputs.tokens, labels)

    def known_codes(self, model: Model, outputs: Inputs) -> Ints:
        """The same, for outputs that the model must be able to score."""
        for label in distinct_labels(outputs):
            if label not in model.labels:
                raise InputError(f"the model has no label {label!r}, so that output has no score")
        return self.codes(outputs, model.labels)

    def gold(self, outputs: Inputs, trained: list[Label], weights: Floats) -> Gold:
        """Labels that training never saw get numbers after the others, so they are always wrong."""
        known = set(trained)
        labels = [*trained, *(label for label in self.labels_in(outputs) if label not in known)]
        partly = partly_known(outputs, labels) if self.is_partial(outputs) else None
        codes = partly.codes if partly else self.codes(outputs, labels)
        return Gold(labels, len(trained), codes, outputs.starts, weights, partly)

    def listed(self, outputs: Inputs) -> list[Any]:
        """Checked outputs as a list, of which any part is a y again."""
        assert isinstance(outputs, Sequences)
        return list(map(list, outputs.items))

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        """Outputs as a label for each site, by which to stratify folds and to count confusions."""
        outputs = self.outputs(y, X)
        return split(outputs.tokens, outputs.starts)

    def site_details(self, y: Any, X: Any) -> list[list[Any]]:
        """The same for a reader, with all that can be wrong at a site."""
        return self.site_labels(y, X)

    # Making a model.

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        """The one that will learn from the data. It is copied first."""
        if previous is not None:
            return previous.encoder
        return self.specification().new_encoder(inputs, self.hash_bits, self.automatic_encoder)

    def automatic_encoder(self, inputs: Inputs, hash_bits: int | None) -> Encoder:
        return token_encoder(inputs, hash_bits)

    def sized_encoder(self, summary: Summary) -> Encoder:
        """For a cold start, where the number of weights may depend on the amount of data."""
        return summary.encoder

    def tally(self, data: Labelled, sample_weight: Floats, previous: Model | None) -> Any:
        """Sums over a batch, on which the structure depends. Those of batches are added."""
        return 0

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        raise NotImplementedError

    def n_states(self, n_labels: int) -> int:
        if n_labels * self.sublabels > MAX_LABELS:
            raise InputError(
                f"{n_labels:,} labels with {self.sublabels:,} states each are more than the limit "
                f"of {MAX_LABELS:,}"
            )
        return int(n_labels * self.sublabels)

    def hiding(self, of_states: Structure) -> Structure:
        """The structure over labels, from one that has `n_states` of them."""
        if self.sublabels == 1:
            return of_states
        n_labels = of_states.n_labels // self.sublabels
        return Hidden(int(n_labels), self.sublabels, self.gives_probabilities(), of_states)

    def weight_choice(self, n_labels: int) -> WeightChoice:
        return WeightChoice(
            all_pairs=arguments.flag("all_pairs", self.all_pairs),
            min_count=arguments.count("min_count", self.min_count),
        )

    def default_l2(self, encoder: Encoder) -> float:
        return 1.0

    def can_go_on(self, model: Model) -> bool:
        """Whether the fitted weights still mean something, now that arguments may have changed."""
        has_states = model.structure.sublabels == self.sublabels
        return has_states and self.specification().made(model.encoder, self.hash_bits)

    def training_set(
        self, data: Labelled, sample_weight: Floats, rows: Rows, labels: list[Label]
    ) -> TrainingSet:
        if not self.is_partial(data.outputs):
            return TrainingSet(rows, self.codes(data.outputs, labels), sample_weight)
        partly = partly_known(data.outputs, labels)
        return TrainingSet(rows, partly.codes, sample_weight, partly.possible)

    def check_gold(self, structure: Structure, training: TrainingSet) -> None:
        """Refuse training outputs that the structure cannot give."""

    def check_shown(self, model: Model | None, outputs: Inputs) -> None:
        """Refuse logged outputs that have no score at all, or that of another output."""

    def check_in_parts(self, structure: Structure) -> None:
        """Refuse a model that cannot be trained on a corpus in parts."""

    def informed(self, summary: Summary, label_totals: Floats) -> Self:
        """With what it must know of the whole corpus to train on any part of it."""
        return dataclasses.replace(self, label_totals=label_totals)

    def problem(self, plan: TrainingPlan, model: Model, training: TrainingSet) -> Problem:
        matrix = self.cost_matrix(model.labels)
        if plan.uses_cost and matrix is not None and (matrix < 0).any():
            raise InputError(
                "to train with it, cost must not make a wrong label cheaper than the right one"
            )
        loss = plan.loss(Cost(matrix, training.possible))
        return Problem(model.structure, model.layout, training, loss, plan.penalty)

    # Using a model.

    def deciding(self, model: Model) -> Model:
        """A fitted model, ready for one call, under the arguments that may change after fitting."""
        cost = self.cost_matrix(model.labels) if self.decodes_by_cost() else None
        return model if cost is model.cost else dataclasses.replace(model, cost=cost)

    def decodes_by_cost(self) -> bool:
        if type(self.decode) is str and self.decode == "map":
            return False
        by_cost = arguments.choice("decode", self.decode, ("map", "min_cost")) == "min_cost"
        if by_cost and not self.gives_probabilities():
            raise InputError(
                'decode="min_cost" needs probabilities, which only a smooth loss gives'
            )
        return by_cost

    def probabilities(self, model: Model, data: Dataset, n_jobs: int | None) -> list[Any]:
        """For each example, a table with a row for each site."""
        return split(model.label_table(data, n_jobs, marginals=True), data.site_starts)

    def confidences(
        self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None
    ) -> list[Floats]:
        """For each example, the probability that each site is as `codes` has it."""
        table = model.label_table(data, n_jobs, marginals=True)
        return split(table[np.arange(len(codes)), codes & LABEL_MASK], data.site_starts)

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        """For each example, the spans in `codes` as (start, stop, type, probability)."""
        raise NotImplementedError

    def log_probability(self, model: Model, X: Any, y: Any, n_jobs: int | None = None) -> Floats:
        X = self.examples(X)
        if not self.inputs(X).starts[-1]:
            return np.zeros(len(X))
        data = self.read(X, y, model=model)
        if is_partial(data.outputs):
            raise InputError("log_probability needs whole outputs, but y has None or a set")
        gold = self.gold(data.outputs, model.labels, np.ones(len(X)))
        return model.log_probability(model.dataset(data.inputs), gold.codes, n_jobs)

    def score(
        self, model: Model, X: Any, y: Any, sample_weight: Any = None, n_jobs: int | None = None
    ) -> float:
        data = self.read(X, y, model=model)
        weights = arguments.sample_weights(sample_weight, len(data.inputs))
        given = self.labels_in(data.outputs)
        labels = typed_like(model.labels, given)
        check_comparable(labels, given, "given")
        gold = self.gold(data.outputs, labels, weights)
        found = model.decode(model.dataset(data.inputs), n_jobs)
        return self.metric(self.metrics[0], labels, gold.totals).score(gold, found)

    # Scores for choosing among models. `labels` and `totals` are those of training.

    def default_metric(self, labels: list[Label], totals: Floats, *, partial: bool) -> str:
        """It follows the costs and class weights. `partial` is about the held-out labels."""
        if self._uneven_costs(labels) is not None:
            return "cost"
        if costs.is_named(self.class_weight, "balanced"):
            return "balanced_accuracy"
        if len({(self.class_weight or {}).get(label, 1) for label in labels}) > 1:
            return "cost"
        if self.has_whole_cost() and self.has_sites:
            return "exact_match"
        usual = self.usual_metric(labels, totals)
        return "accuracy" if partial and usual == "f1" else usual

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        is_lopsided = _DOMINANT * totals.sum() <= totals.max() < totals.sum()
        return "rare_f1" if is_lopsided else "accuracy"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        if name in ("f1", "rare_f1"):
            background = self.negative_label(labels, totals) if name == "f1" else None
            if background is None:
                name, background = "rare_f1", int(totals.argmax())
            return Metric(name, functools.partial(tallies.f1_without, background=background))
        if name in ("cost", "balanced_accuracy"):
            matrix = self._uneven_costs(labels) if name == "cost" else None
            weights = self.class_weight if name == "cost" else "balanced"
            tally = functools.partial(tallies.cost_avoided, matrix=matrix, class_weight=weights)
            return Metric(name, tally)
        return Metric(name, tallies.BY_NAME[name])

    def negative_label(self, labels: list[Label], totals: Floats) -> int | None:
        """The one that F1 does not count."""
        return 1 - positive_label(labels, totals) if len(labels) == 2 else None

    def _uneven_costs(self, labels: list[Label]) -> NDArray[np.float64] | None:
        """None if all mistakes cost the same, which only scales the margin."""
        matrix = None if isinstance(self.cost, str) else costs.cost_matrix(self.cost, labels)
        is_even = matrix is None or (matrix == matrix.max() * (1 - np.eye(len(labels)))).all()
        return None if is_even else matrix


@functools.cache
def _fields(cls: Any) -> list[tuple[str, str, Any]]:
    return [(field.name, f"_{field.name}", field.default) for field in dataclasses.fields(cls)]


def positive_label(labels: list[Label], totals: Floats) -> int:
    """Of two labels, 1, also as a file spells it, or else the rarer."""
    ones = [number for number, label in enumerate(labels) if label in (1, "1")]
    return ones[0] if ones else 1 - int(totals.argmax())


def check_comparable(trained: list[Label], others: list[Label], role: str) -> None:
    """1 and "1" never match, and a score of 0 would not say why."""
    known, found = (
        {"strings" if isinstance(label, str) else "numbers" for label in labels}
        for labels in (trained, others)
    )
    if known and found and known.isdisjoint(found):
        raise InputError(
            f"the training labels are {known.pop()}, but the {role} labels are {found.pop()}"
        )


class JointTask(Task):
    """For a model that is counted, not trained by a solver."""

    def gives_probabilities(self) -> bool:
        return True

    def check(self) -> None:
        costs.check_cost(self.cost)
        if not self.decodes_by_cost() and not costs.is_named(self.cost, "hamming"):
            raise InputError('cost would have no effect without decode="min_cost"')
