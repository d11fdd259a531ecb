"""python -m benchmarks [CASE ...]"""

import sys

from benchmarks import (
    accuracy,
    ceilings,
    commands,
    compat,
    crfsuite,
    damage,
    embeddings,
    entities,
    everyday,
    extraction,
    feedback,
    generative,
    graphs,
    growth,
    networks,
    parsing,
    passes,
    pretrained,
    scale,
    scikit_learn,
    segments,
    serving,
    solvers,
)

CASES = {
    case.__name__: case
    for case in (
        crfsuite.crf,
        crfsuite.elastic_net,
        crfsuite.templates,
        crfsuite.perceptron,
        everyday.everyday,
        everyday.weak_penalties,
        serving.serving,
        passes.passes,
        ceilings.ceilings,
        commands.commands,
        commands.starting,
        compat.address_parsing,
        compat.compat_lbfgs,
        compat.compat_lbfgs_c1,
        compat.compat_lbfgs_light,
        compat.latency,
        scikit_learn.classifiers,
        solvers.auto,
        scale.disk,
        scale.dask,
        accuracy.accuracy,
        accuracy.losses,
        accuracy.hashing,
        generative.hmmlearn,
        graphs.kernels,
        graphs.graph_defaults,
        graphs.snakes,
        graphs.multilabel,
        graphs.scans,
        networks.pytorch,
        networks.orders,
        parsing.parsing,
        parsing.udpipe,
        segments.citations,
        extraction.extraction,
        extraction.extraction_pretrained,
        extraction.reviewing,
        extraction.against_spacy,
        feedback.feedback,
        embeddings.embeddings,
        pretrained.pretrained_accuracy,
        pretrained.pretrained_speed,
        damage.damage,
        growth.growth,
        entities.entities,
    )
}

if not set(sys.argv[1:]) <= set(CASES):
    raise SystemExit(f"The cases are: {', '.join(CASES)}")
for name in sys.argv[1:] or CASES:
    CASES[name]()
