"""A model's contents, as `Tagger.info` and `Tagger.dump` give them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from structlearn.storage import crfsuite_model_chunks as chunks
from structlearn.storage.crfsuite_model import strings


@dataclass
class ParsedDump:
    """Ids and header fields are strings, and weights have six decimals, as in a dump."""

    header: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    transitions: dict[tuple[str, str], float] = field(default_factory=dict, repr=False)
    state_features: dict[tuple[str, str], float] = field(default_factory=dict, repr=False)


def read_dump(data: bytes) -> ParsedDump:
    contents, dump = chunks.unpack(data, "the model"), ParsedDump()
    for key, value in chunks.read_header(data)._asdict().items():
        text = value.decode() if isinstance(value, bytes) else str(value)
        dump.header[key] = f"0x{value:X}" if key.startswith("off_") else text
    labels, attributes = strings(contents.labels), strings(contents.attributes)
    dump.labels = {name: str(number) for number, name in enumerate(labels)}
    dump.attributes = {name: str(number) for number, name in enumerate(attributes)}
    for kind, source, label, weight in contents.features.tolist():
        if kind == chunks.STATE:
            dump.state_features[attributes[source], labels[label]] = round(weight, 6)
        else:
            dump.transitions[labels[source], labels[label]] = round(weight, 6)
    return dump


def dump_lines(dump: ParsedDump) -> Iterator[str]:
    def weights(kind: int, pairs: dict[tuple[str, str], float]) -> Iterator[str]:
        return (f"({kind}) {pair[0]} --> {pair[1]}: {weight:f}" for pair, weight in pairs.items())

    sections = {
        "FILEHEADER": (f"{key}: {value}" for key, value in dump.header.items()),
        "LABELS": (f"{number:>5}: {name}" for name, number in dump.labels.items()),
        "ATTRIBUTES": (f"{number:>5}: {name}" for name, number in dump.attributes.items()),
        "TRANSITIONS": weights(chunks.TRANSITION, dump.transitions),
        "STATE_FEATURES": weights(chunks.STATE, dump.state_features),
    }
    for title, lines in sections.items():
        yield f"{title} = {{\n"
        yield from (f"  {line}\n" for line in lines)
        yield "}\n\n"
