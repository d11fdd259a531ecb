"""Output spaces and their inference. A structure sees part scores, never weights or features."""

from structlearn.structures.base import Structure
from structlearn.structures.chain import Chain
from structlearn.structures.chain.varying import VaryingChain
from structlearn.structures.custom import Custom
from structlearn.structures.graph import Pairwise
from structlearn.structures.graph.multilabel import ListedSets, Multilabel
from structlearn.structures.graph.relaxation import Relaxed
from structlearn.structures.hidden import Hidden
from structlearn.structures.higher_order import HigherOrderChain
from structlearn.structures.multiclass import Multiclass
from structlearn.structures.nested import NestedSegments
from structlearn.structures.segments import Segments
from structlearn.structures.tree import Tree

STRUCTURES: dict[str, type[Structure]] = {
    kind.name: kind
    for kind in (
        Chain,
        VaryingChain,
        HigherOrderChain,
        Hidden,
        Multiclass,
        Pairwise,
        Relaxed,
        ListedSets,
        Multilabel,
        Segments,
        NestedSegments,
        Tree,
        Custom,
    )
}
