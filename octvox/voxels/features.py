"""Per-point features: choosing their reductions, and shaping them for a kernel and back."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from octvox.backends.kernels import REDUCTIONS, Array, Backend
from octvox.checks import as_numbers, check_rows, readable

type Reduce = str | Mapping[str, str] | None


class Feature(NamedTuple):
    name: str
    values: Array
    reduction: str

    def columns(self) -> Array:
        """The values as a kernel reads them."""
        values = readable(self.values)
        columns = values.reshape(len(values), math.prod(values.shape[1:]))
        return columns.view(np.uint8) if columns.dtype == bool else columns

    def requests(self, backend: Backend) -> list[tuple[Array, int]]:
        """What to ask of the kernel."""
        columns = backend.adopt(self.columns())
        reductions = [self.reduction, "mean"] if self._may_overflow() else [self.reduction]
        return [(columns, REDUCTIONS.index(reduction)) for reduction in reductions]

    def result(self, answers: list[Array], counts: Array) -> Array:
        """Takes the answers to its requests off the front of the list."""
        result = answers.pop(0)
        if self._may_overflow():
            check_sums(self.name, result, answers.pop(0) * counts[:, None])
        if self.values.dtype == bool and self.reduction not in ("mean", "sum"):
            result = result.view(bool)
        return result.reshape(len(result), *self.values.shape[1:])

    def _may_overflow(self) -> bool:
        dtype = self.values.dtype
        return bool(self.reduction == "sum" and dtype.kind in "iu" and dtype.itemsize == 8)


def check_sums(name: str, sums: Array, in_float64: Array) -> None:
    """An integer sum that wrapped is a multiple of 2^64 away from the one in float64."""
    if (abs(in_float64 - sums) > 2.0**63).any():
        raise ValueError(f"the sum of feature {name!r} overflows int64; pass it as floats")


def check_features(
    features: Mapping[str, Any] | None, reduce: Reduce, rows: int, of: str = "points"
) -> list[Feature]:
    features = {} if features is None else features
    if not isinstance(features, Mapping):
        raise ValueError("features must map names to arrays, as in features={'rgb': rgb}")
    reduce = check_reduce(reduce, features)
    checked = []
    for name, given in features.items():
        values = as_numbers(given, f"feature {name!r}")
        check_rows(values, rows, f"feature {name!r}", of)
        checked.append(Feature(name, values, _reduction(name, values, reduce.get(name))))
    return checked


def check_reduce(reduce: Reduce, features: Collection[str]) -> dict[str, str]:
    """The reductions that were chosen, by name."""
    if reduce is None or isinstance(reduce, str):
        return {} if reduce is None else dict.fromkeys(features, reduce)
    if not isinstance(reduce, Mapping):
        raise ValueError("reduce must be one reduction's name, or map features' names to them")
    if unknown := [name for name in reduce if name not in features]:
        raise ValueError(f"reduce names {unknown}, but the features are {list(features)}")
    return dict(reduce)


def _reduction(name: str, values: Array, chosen: str | None) -> str:
    if chosen is None:
        if values.dtype.kind == "f" or name == "rgb":
            return "mean"
        raise ValueError(
            f"feature {name!r} holds integers, and the mean of labels is no label: pass "
            f"reduce={{{name!r}: 'mode'}} for labels, or 'mean', 'sum', 'min', 'max' or 'first'"
        )
    if chosen not in REDUCTIONS:
        raise ValueError(f"the reduction of {name!r} must be one of {REDUCTIONS}, not {chosen!r}")
    return chosen
