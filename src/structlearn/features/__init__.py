"""Ways to turn tokens into features, for the `features` argument of the estimators."""

from structlearn.features.arcs import ArcEncoder
from structlearn.features.arrays import ArrayEncoder
from structlearn.features.base import Auto, Encoder, Specification
from structlearn.features.custom import CustomEncoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.gaussian import GaussianEncoder
from structlearn.features.graphs import GraphEncoder
from structlearn.features.kernel import Kernel, KernelEncoder
from structlearn.features.named import NamedEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.segments import SegmentEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.features.table import TableEncoder
from structlearn.features.templates import Templates
from structlearn.features.text import TextEncoder

__all__ = ["Kernel", "Templates"]

SPECIFICATIONS: dict[str, type[Specification]] = {
    source.name: source for source in (Auto, Templates, Kernel)
}
ENCODERS: dict[str, type[Encoder]] = {
    encoder.kind: encoder
    for encoder in (
        ArcEncoder,
        ArrayEncoder,
        CustomEncoder,
        GaussianEncoder,
        GraphEncoder,
        KernelEncoder,
        NamedEncoder,
        RescaledEncoder,
        SegmentEncoder,
        SymbolEncoder,
        TableEncoder,
        TemplateEncoder,
        TextEncoder,
    )
}
