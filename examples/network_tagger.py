"""Train a small network to tag words, alone and with a CRF on top.

    structlearn demo --save-data recipes
    python examples/network_tagger.py recipes/train.txt recipes/test.txt [EPOCHS]

The tags must be in IOB2. Needs PyTorch.
"""

import sys
import zlib

import torch
from torch.nn.utils.rnn import pad_sequence

from structlearn import files
from structlearn.metrics import tagging_scores
from structlearn.torch import CRF

BUCKETS, WIDTH, BATCH = 1 << 15, 48, 16


class Network(torch.nn.Module):
    def __init__(self, n_tags):
        super().__init__()
        self.embedding = torch.nn.Embedding(BUCKETS, WIDTH, padding_idx=0)
        self.embedding.weight.data *= 0.1
        self.window = torch.nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.output = torch.nn.Linear(WIDTH, n_tags)

    def forward(self, words):
        return self.output(self.window(self.embedding(words).sum(2).mT).relu().mT)


def encoded(sentences):
    """Each word is itself, its ending and its first letter's kind. 0 is padding."""

    def views(word):
        texts = word.lower(), f"-{word[-3:]}", f"{word[0].isupper()} {word[0].isdigit()}"
        return [zlib.crc32(text.encode()) % (BUCKETS - 1) + 1 for text in texts]

    words = pad_sequence([torch.tensor(list(map(views, x))) for x in sentences], batch_first=True)
    return words, words[..., 0] > 0


def trained(X, y, labels, n_epochs, crf):
    network = Network(len(labels))
    optimiser = torch.optim.Adam([*network.parameters(), *(crf.parameters() if crf else ())], 0.01)
    for _ in range(n_epochs):
        for batch in torch.randperm(len(X)).split(BATCH):
            words, mask = encoded([X[at] for at in batch])
            tags = pad_sequence([torch.tensor([*map(labels.index, y[at])]) for at in batch], True)
            scores = network(words)
            if crf:
                loss = -crf(scores, tags, mask, reduction="token_mean")
            else:
                loss = torch.nn.functional.cross_entropy(scores[mask], tags[mask])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return network


def main(train, test, n_epochs=5):
    (X, y), (X_test, y_test) = files.read(train), files.read(test)
    labels, (words, mask) = sorted({tag for tags in y for tag in tags}), encoded(X_test)
    layer = CRF(len(labels), batch_first=True, constraints="IOB2", labels=labels)
    for name, crf in (("the network alone", None), ("with a CRF", layer)):
        torch.manual_seed(0)
        scores = trained(X, y, labels, int(n_epochs), crf)(words).detach()
        best = [own[kept].tolist() for own, kept in zip(scores.argmax(2), mask, strict=True)]
        found = [[labels[at] for at in own] for own in (crf.decode(scores, mask) if crf else best)]
        print(f"{name}: F1 {100 * tagging_scores(y_test, found).overall.f1:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
