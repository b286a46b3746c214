"""Decision trees as flat tables, with a row for each node of each tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octvox.models.model import Weights


def tree_tables(trees: Sequence[Any], seen: NDArray[Any], classes: int) -> Weights:
    """Of scikit-learn's trees, which were fitted to the classes `seen`.

    A node's `steps` lead to its two children, which come later. A leaf's are zero.
    """
    nodes = [tree.tree_ for tree in trees]
    children = [np.stack([n.children_left, n.children_right], axis=1) for n in nodes]
    steps = [np.maximum(pairs - np.arange(len(pairs))[:, None], 0) for pairs in children]
    return {
        "roots": np.cumsum([0, *map(len, steps[:-1])]),
        "steps": np.concatenate(steps, dtype=np.uint32, casting="unsafe"),
        "column": np.concatenate([n.feature.clip(0) for n in nodes]).astype(np.uint16),
        "threshold": np.concatenate([n.threshold for n in nodes]),
        "label": np.concatenate([seen[n.value[:, 0].argmax(1)] for n in nodes]).astype(np.int32),
        "classes": np.arange(classes),
    }


def tree_votes(tables: Weights, vectors: NDArray[Any]) -> NDArray[np.int64]:
    """(B, K): how many of the trees give each class."""
    nodes = np.tile(tables["roots"], (len(vectors), 1))  # (B, trees)
    while True:
        values = np.take_along_axis(vectors, tables["column"][nodes], axis=1)
        step = tables["steps"][nodes, (values > tables["threshold"][nodes]).astype(np.intp)]
        if not (step > 0).any():
            return np.asarray((tables["label"][nodes][..., None] == tables["classes"]).sum(axis=1))
        nodes += step.clip(0)
