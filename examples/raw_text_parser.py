"""Train on a treebank, score from raw text, and print the tree of a new sentence.

python examples/raw_text_parser.py TRAIN.conllu TEST.conllu "A sentence to parse."
"""

import sys

from structlearn import TextParser
from structlearn.formats import read_documents
from structlearn.metrics import treebank_scores


def print_tree(words, head=0, depth=0):
    for number, word in enumerate(words, 1):
        if word["head"] == head:
            print(f"{'  ' * depth}{word['deprel']}: {word['form']} {word.get('upos', '')}")
            print_tree(words, number, depth + 1)


def main(train, test, text):
    parser, gold = TextParser(verbose=True).fit(read_documents(train)), read_documents(test)
    scores = treebank_scores(gold, parser.predict([document.text for document in gold]))
    for name, counts in scores.items():
        print(f"{name}: F1 {100 * counts.f1:.1f}")

    (document,) = parser.predict([text])
    columns = {"form": document.tokens} | document.columns
    for first, stop in document.sentences:
        print_tree([{name: columns[name][at] for name in columns} for at in range(first, stop)])


if __name__ == "__main__":
    main(*sys.argv[1:])
