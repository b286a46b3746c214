"""Comments that keep a feature's name, type and shape, which a PLY property cannot.

Each column has one, such as `comment octvox scalar_tree_id_0 =tree%20id int64 2`: its property, and
then the feature's name, its type and the shape of one row.
"""

import dataclasses
import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from octvox.io.casting import cast_exactly
from octvox.io.cloud import PointCloud
from octvox.io.pieces import Piece

_COMMENT = re.compile(
    r"comment octvox (\S+) =(\S*) (bool|u?int(?:8|16|32|64)|float(?:16|32|64))((?: \d{1,9}){0,30})"
)
_LONGEST_NAME = 700  # RPly, which many programs read with, stops at lines of 1,024 bytes.


def describe(property_name: str, name: str, values: NDArray[Any]) -> str:
    encoded = quote(name, safe="")
    if len(encoded) > _LONGEST_NAME:
        raise ValueError(f"the name {name[:40]!r}... is too long for the header of a PLY file")
    dtype = "float64" if values.dtype.itemsize > 8 else values.dtype.name
    return " ".join(
        ["comment octvox", property_name, f"={encoded}", dtype, *map(str, values.shape[1:])]
    )


def with_written_names(header: bytes, pieces: list[Piece]) -> list[Piece]:
    """Pieces that give the features as `write` was given them, if it wrote this header."""
    lines = dict.fromkeys(line.strip() for line in header.decode("utf-8", "replace").splitlines())
    comments = [match.groups() for match in map(_COMMENT.fullmatch, lines) if match]
    if not comments:
        return pieces
    return [piece._replace(read=partial(_read, piece.read, comments)) for piece in pieces]


def _read(read: Callable[[], PointCloud], comments: list[tuple[str, ...]]) -> PointCloud:
    cloud = read()
    return dataclasses.replace(cloud, features=_restored(comments, cloud.features))


def _restored(
    comments: list[tuple[str, ...]], columns: Mapping[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """Other programs pass comments on, so those that no longer suit the columns are ignored."""
    described: dict[tuple[str, ...], list[str]] = {}
    for part, *feature in comments:
        if part in columns and columns[part].ndim == 1:
            described.setdefault(tuple(feature), []).append(part)

    used: set[str] = set()
    restored = {}
    for (name, dtype, sides), parts in described.items():
        shape = [int(side) for side in sides.split()]
        if len(parts) == math.prod(shape) and used.isdisjoint(parts):
            values = cast_exactly(np.stack([columns[part] for part in parts], axis=1), dtype)
            if values is not None:
                used.update(parts)
                restored[unquote(name)] = values.reshape(len(values), *shape)

    features = {name: values for name, values in columns.items() if name not in used}
    # The exact colour replaces the bytes that were written for viewers. No other name may be lost.
    return features | restored if features.keys() & restored.keys() <= {"rgb"} else dict(columns)
