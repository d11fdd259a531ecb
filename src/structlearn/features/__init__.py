"""Ways to turn tokens into features, for the `features` argument of the estimators."""

from structlearn.features.arcs import ArcEncoder
from structlearn.features.arcs.additions import BuiltInEncoder, FieldsEncoder
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.base import Auto, Encoder, Specification
from structlearn.features.custom import CustomEncoder
from structlearn.features.embeddings import Embeddings, EmbeddingsEncoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.functions import FunctionEncoder
from structlearn.features.gaussian import GaussianEncoder
from structlearn.features.graphs import GraphEncoder
from structlearn.features.joined import JoinedEncoder
from structlearn.features.kernel import Kernel, KernelEncoder
from structlearn.features.lexicon import Lexicon, LexiconEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.raw_text import RawTextEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.segments import SegmentEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.templates import Templates
from structlearn.features.text import TextEncoder
from structlearn.features.word_features import Words, WordsEncoder

__all__ = ["Embeddings", "Kernel", "Lexicon", "Templates", "Words"]

SPECIFICATIONS: dict[str, type[Specification]] = {
    source.name: source for source in (Auto, Words, Templates, Lexicon, Embeddings, Kernel)
}
ENCODERS: dict[str, type[Encoder]] = {
    encoder.kind: encoder
    for encoder in (
        ArcEncoder,
        ArrayEncoder,
        BuiltInEncoder,
        CustomEncoder,
        EmbeddingsEncoder,
        FieldsEncoder,
        FunctionEncoder,
        GaussianEncoder,
        GraphEncoder,
        JoinedEncoder,
        KernelEncoder,
        LexiconEncoder,
        NamedEncoder,
        RawTextEncoder,
        RescaledEncoder,
        SegmentEncoder,
        SymbolEncoder,
        TableEncoder,
        TemplateEncoder,
        TextEncoder,
        WordsEncoder,
    )
}
