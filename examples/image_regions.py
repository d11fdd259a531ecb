"""Split an image into regions, from a few strokes of colour painted on a black copy.

    python examples/image_regions.py IMAGE.png STROKES.png picture.png

Each colour of stroke is a region. The picture sets a classifier of single pixels beside a graph
model, which also learns that neighbours of like colour belong together. Needs Matplotlib.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from structlearn import Graph, GraphLabeler, LinearClassifier
from structlearn.graphs import grid_edges


def regions(image, strokes):
    pixels, colours = image.reshape(-1, 3) / 255, (strokes.reshape(-1, 3) > 127) @ [1, 2, 4]
    pixels = (pixels - pixels.mean(axis=0)) / pixels.std()
    edges, _ = grid_edges(image.shape[:2])
    likeness = np.exp(-(np.diff(pixels[edges], axis=1) ** 2).sum(axis=(1, 2)))
    graph = Graph(pixels, edges, np.column_stack([np.ones(len(edges)), likeness]))
    known = [colour or None for colour in colours.tolist()]
    classifier = LinearClassifier().fit(pixels[colours > 0], colours[colours > 0])
    return {
        "single pixels": classifier.predict(pixels),
        "graph": GraphLabeler().fit([graph], [known]).predict([graph], allowed=[known])[0],
    }


def main(image, strokes, picture):
    image, strokes = (np.array(Image.open(path).convert("RGB")) for path in (image, strokes))
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    first, *others = figure.subplots(1, 3, subplot_kw={"xticks": [], "yticks": []})
    first.imshow(np.where(strokes.max(axis=2, keepdims=True) > 127, strokes, image))
    for axes, (name, labels) in zip(others, regions(image, strokes).items(), strict=True):
        labels = labels.reshape(image.shape[:2])
        print(f"{name}: {np.count_nonzero(np.diff(labels))} changes of region along the rows")
        axes.imshow(labels, interpolation="nearest")
        axes.set_title(name)
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
