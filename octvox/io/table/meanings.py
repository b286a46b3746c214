"""What the columns of a table with no header hold. In doubt, a column stays unnamed."""

import numpy as np
from numpy.typing import NDArray

from octvox.io.table.names import AXES, CHANNELS, NORMALS
from octvox.io.table.values import Values

_ENOUGH_ROWS = 10  # To take a pattern in them for more than chance.
_SMALL_CODE = 15  # Classes and return numbers run to about this.


def guess_names(head: Values, empty_columns: set[int], suffix: str) -> list[str]:
    """A name for each column, or "" for none."""
    table = head.numbers
    free = sorted(set(range(table.shape[1])) - head.texts.keys() - empty_columns)
    if len(free) < 3:
        raise ValueError("it has no header, and fewer than three columns of numbers")
    if any(place in head.texts for place in range(free[0], free[2])):
        raise ValueError("it has no header, and has text between its first columns of numbers")
    if len(free) > 3 and _numbers_the_rows(table[:, free[:4]]):
        raise ValueError(
            "its first column is ambiguous, as it may be x or the point's number; "
            "add a header, such as 'id x y z'"
        )
    names = dict(zip(free, [*AXES, *_attributes(table[:, free[3:]], suffix)], strict=False))
    return [names.get(place, "") for place in range(table.shape[1])]


def _attributes(columns: NDArray[np.float64], suffix: str) -> list[str]:
    width = columns.shape[1]
    if width == 3 and suffix in (".xyzn", ".xyzrgb"):
        return list(NORMALS if suffix == ".xyzn" else CHANNELS)
    for start in sorted({0, width - 3} if width >= 3 else ()):
        if _are_unit_vectors(columns[:, start : start + 3]):
            before, after = columns[:, :start], columns[:, start + 3 :]
            return [*_colours(before, suffix), *NORMALS, *_colours(after, "")]
    return _colours(columns, suffix)


def _colours(columns: NDArray[np.float64], suffix: str) -> list[str]:
    width = columns.shape[1]
    if suffix == ".pts" and width == 1:
        return ["intensity"]
    if suffix == ".pts" and width in (3, 4) and _are_bytes(columns[:, -3:]):
        return ["intensity", *CHANNELS][-width:]
    if width in (3, 4) and _look_like_colour(columns[:, :3]):
        if width == 3 or (columns[:, 3] == 255).all():
            return [*CHANNELS, "alpha"][:width]
        if not _are_bytes(columns[:, 3]):
            return [*CHANNELS, ""]
    if width == 4 and not _are_bytes(columns[:, 0]) and _look_like_colour(columns[:, 1:]):
        return ["", *CHANNELS]
    return [""] * width


def _numbers_the_rows(columns: NDArray[np.float64]) -> bool:
    """Whether the first column counts up from row to row, beside three that could be a place."""
    first, rest = columns[:, 0], columns[:, 1:]
    counts = (
        len(first) >= _ENOUGH_ROWS and (first == np.round(first[0]) + np.arange(len(first))).all()
    )
    return bool(
        counts and (rest != np.round(rest)).any(axis=0).all() and not _are_unit_vectors(rest)
    )


def _are_unit_vectors(vectors: NDArray[np.float64]) -> bool:
    """A few may be zeros or NaN, where no normal could be found."""
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(vectors, axis=1)
    is_unit = abs(lengths - 1) < 0.01
    return bool(2 * is_unit.sum() > len(lengths) and not (lengths[~is_unit] > 0).any())


def _are_bytes(values: NDArray[np.float64]) -> bool:
    return bool((values == np.round(values).clip(0, 255)).all())


def _look_like_colour(channels: NDArray[np.float64]) -> bool:
    highest = channels.max(axis=0, initial=0)
    has_codes = len(channels) >= _ENOUGH_ROWS and ((highest > 0) & (highest <= _SMALL_CODE)).any()
    return bool(_are_bytes(channels) and highest.max() > _SMALL_CODE and not has_codes)
