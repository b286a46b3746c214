"""Labelled shapes to learn from: generated ones, and those in a folder. It needs no extra."""

from octvox.datasets.dataset import LABEL, Dataset, Item, Lazy, Split
from octvox.datasets.files import read_item
from octvox.datasets.generated import generated_parts, generated_shapes
from octvox.datasets.loading import load
from octvox.datasets.sketches.doodles import generated_sketches
from octvox.datasets.sketches.drawing import Drawing
from octvox.datasets.sketches.ndjson import read_drawings

__all__ = [
    "LABEL",
    "Dataset",
    "Drawing",
    "Item",
    "Lazy",
    "Split",
    "generated_parts",
    "generated_shapes",
    "generated_sketches",
    "load",
    "read_drawings",
    "read_item",
]
