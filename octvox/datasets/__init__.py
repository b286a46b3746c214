"""Labelled shapes to learn from: generated ones, and those in a folder. It needs no extra."""

from octvox.datasets.dataset import LABEL, Dataset, Item, Lazy, Split
from octvox.datasets.files import read_item
from octvox.datasets.generated import generated_parts, generated_shapes
from octvox.datasets.loading import load

__all__ = [
    "LABEL",
    "Dataset",
    "Item",
    "Lazy",
    "Split",
    "generated_parts",
    "generated_shapes",
    "load",
    "read_item",
]
