"""A file's attributes, which come with no word on how to reduce them."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from octvox.backends.arrays import unwrap
from octvox.voxels.features import Reduce, check_reduce

# Integers that measure something, and labels that some programs store as floats.
_MEASURES = {
    "rgb",
    "red",
    "green",
    "blue",
    "alpha",
    "intensity",
    "nir",
    "scanangle",
    "scananglerank",
}
_LABELS = {"classification", "class", "label", "ring", "returnnumber", "numberofreturns"}


def check_attributes(names: Iterable[str], attributes: Collection[str]) -> None:
    if unknown := sorted(set(names) - set(attributes)):
        raise ValueError(f"the attributes are {list(attributes)}, not {unknown}")


def attributes_to_reduce(
    attributes: Mapping[str, Any], reduce: Reduce
) -> tuple[dict[str, Any], dict[str, str]]:
    """A file's attributes but for its text, and for each the chosen or fitting reduction."""
    dtypes = {name: unwrap(values).dtype for name, values in attributes.items()}
    if texts := [name for name, dtype in dtypes.items() if dtype.kind in "OSUT"]:
        warnings.warn(f"left out {texts}, as text has no reduction", stacklevel=4)
    features = {name: values for name, values in attributes.items() if name not in texts}
    fitting = {name: fitting_reduction(name, dtypes[name]) for name in features}
    return features, fitting | check_reduce(reduce, features)


def fitting_reduction(name: str, dtype: np.dtype[Any]) -> str:
    """The reduction that suits a file's attribute."""
    # CloudCompare prefixes what it writes to PLY.
    plain = name.lower().removeprefix("scalar_").replace("_", "")
    is_measure = plain in _MEASURES or (dtype.kind == "f" and plain not in _LABELS)
    return "mean" if is_measure else "mode"
