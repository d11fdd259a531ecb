"""The parser's features. Each is `the head's attributes / the dependent's / the arc's context`.

A model keeps the templates that it was trained with, so these may change between releases.
"""

from typing import Any

from structlearn.structures.tree.parts import ARCS, RELATIONS, ROLES

_AGREEMENT = "same_Case same_Number same_Gender"

_ARCS = f"""
upos / upos / graded
xpos / xpos / graded
xpos / / graded
/ xpos / graded
lemma upos / / graded
/ lemma upos / graded
lemma upos / upos / graded
upos / lemma upos / graded
form / xpos /
xpos / form /
lemma / lemma /
feats upos / upos /
upos / feats upos /
suffix upos / suffix upos /
upos Case VerbForm / upos Case VerbForm / graded
upos upos+1 / upos-1 upos / graded
upos-1 upos / upos-1 upos /
upos upos+1 / upos upos+1 /
upos-1 upos / upos upos+1 / graded
upos-1 upos / upos /
upos upos+1 / upos / graded
upos / upos-1 upos /
upos / upos upos+1 / graded
xpos xpos+1 / xpos /
xpos-1 xpos / xpos /
xpos / xpos-1 xpos /
xpos / xpos xpos+1 /
upos upos+1 upos+2 / upos /
upos / upos upos+1 upos+2 /
upos / upos-2 upos-1 upos /
upos / upos form-1 /
upos / upos form+1 /
upos form-1 / upos /
upos form+1 / upos /
upos / upos / each_between
upos / upos / n_VERB n_PUNCT
upos / upos / n_CCONJ n_PUNCT same_xpos
upos / upos / n_NOUN n_VERB
xpos / xpos / rival sibling
upos / lemma upos / rival n_VERB
upos / upos / {_AGREEMENT} graded
upos / upos Case / {_AGREEMENT} case_mate rival
upos VerbForm / upos Case / same_Number same_Person n_VERB
upos VerbForm / upos Case / n_PUNCT rival
upos / upos joiner / same_Case same_xpos same_lemma rival
upos / upos marker / graded
lemma / upos marker Case /
upos marker / upos marker /
upos / lemma marker /
upos VerbForm opener / upos VerbForm opener /
upos VerbForm Mood clause / upos VerbForm /
upos VerbForm / upos VerbForm Mood clause /
upos VerbForm auxiliary / upos Case /
upos / upos VerbForm auxiliary /
upos marker / upos Case /
upos opener / lemma upos /
upos VerbForm verbs / upos /
upos / upos VerbForm verbs /
upos shape / upos shape /
"""

_RELATIONS = f"""
upos / upos /
upos / upos / length
xpos / xpos / side
upos VerbForm Voice / upos Case VerbForm /
upos / upos / {_AGREEMENT}
upos / lemma upos /
lemma / upos Case marker /
upos / upos joiner / side same_Case n_CCONJ
upos VerbForm / upos Case / side sibling n_VERB
"""

_ROLES = """
/ upos / side
/ xpos / side
/ lemma upos /
/ form / side
/ feats upos /
/ upos Case /
/ upos suffix /
/ upos Case marker /
/ upos VerbForm opener / side
/ upos VerbForm Mood clause /
/ upos auxiliary / side
/ upos-1 upos upos+1 / side
/ upos form-1 /
/ upos form+1 /
/ upos-2 upos-1 upos /
/ upos upos+1 upos+2 /
xpos / / side
lemma upos / / side
lemma upos / /
feats upos / /
upos auxiliary / / side
upos opener / / side
upos marker / /
upos-1 upos upos+1 / / side
"""

TEMPLATES: dict[str, Any] = {
    group: text.strip().splitlines()
    for group, text in ((ARCS, _ARCS), (ROLES, _ROLES), (RELATIONS, _RELATIONS))
}
