"""Ways to respell tags such as B-PER and O, written apart from the library's own."""


def _respelling(pattern, outside="O", case=str):
    return lambda tag: outside if tag == "O" else case(pattern.format(tag[0], tag[2:]))


SPELLINGS = {
    "B_PER": _respelling("{}_{}"),
    "B:PER": _respelling("{}:{}"),
    "B.PER": _respelling("{}.{}"),
    "PER-B": _respelling("{1}-{0}"),
    "PER_B": _respelling("{1}_{0}"),
    "minus": _respelling("{}\u2212{}"),
    "en dash": _respelling("{}\u2013{}"),
    "b-per": _respelling("{}-{}", case=str.lower),
    "b-per, o": _respelling("{}-{}", "o", str.lower),
    "o": _respelling("{}-{}", "o"),
    "0": _respelling("{}-{}", "0"),
    "per_b, 0": _respelling("{1}_{0}", "0", str.lower),
}


def respelt(y, name):
    return [list(map(SPELLINGS[name], tags)) for tags in y]
