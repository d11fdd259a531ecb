import gzip

import pytest

from structlearn.formats import open_corpus


@pytest.mark.parametrize(
    ("name", "file_format", "column", "n_sentences", "n_tokens", "n_labels"),
    [
        ("conll2000/train.txt.gz", "columns", -1, 8_936, 211_727, 22),
        ("conll2000/test.txt.gz", "columns", -1, 2_012, 47_377, 19),
        ("uner_danish/da_ddt-ud-train.iob2.gz", "columns", 2, 4_383, 80_378, 7),
        ("ud_english_ewt/en_ewt-ud-train.conllu.gz", "conllu", "upos", 12_544, 204_577, 17),
        ("ud_latin_perseus/la_perseus-ud-train.conllu.gz", "conllu", "xpos", 1_334, 18_259, 447),
    ],
)
def test_counts(data_dir, name, file_format, column, n_sentences, n_tokens, n_labels):
    corpus = open_corpus(data_dir / name)
    index = corpus.column(column)
    sequences = [[row[index] for row in sentence.rows] for sentence in corpus]
    assert corpus.file_format == file_format
    assert len(sequences) == n_sentences
    assert sum(map(len, sequences)) == n_tokens
    assert len(set().union(*sequences)) == n_labels


def test_a_treebank_written_with_its_own_labels_is_unchanged(data_dir):
    path = data_dir / "ud_english_ewt/en_ewt-ud-dev.conllu.gz"
    corpus = open_corpus(path)
    written = "".join(corpus.render(each, [row[3] for row in each.rows], 3) for each in corpus)
    assert written.encode() == gzip.decompress(path.read_bytes())
