"""The choices that all the chunks of a grid share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from octvox.streaming.outline import Outline
from octvox.voxels.features import Reduce, check_reduce
from octvox.voxels.placement import Placement


class Recipe(NamedTuple):
    placement: Placement
    centroids: bool
    least_coherence: float
    reduce: Reduce
    backend: str | None

    def empty_outline(self) -> Outline:
        return Outline(self.placement.around(), 0, 0, np.dtype(np.float64), None, {})

    def reduce_of_chunk(self, features: Any) -> Reduce:
        """`reduce` may name features that only other chunks have."""
        if not isinstance(self.reduce, Mapping):
            return self.reduce
        named = features if isinstance(features, Mapping) else {}
        return {name: how for name, how in self.reduce.items() if name in named}

    def check_names(self, outline: Outline) -> None:
        if outline.rows:
            check_reduce(self.reduce, outline.fields)
