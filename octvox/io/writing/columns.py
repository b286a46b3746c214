"""Arrays as the flat, named columns that most formats want."""

import itertools
import math
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

type Column = NDArray[Any]

_BLOCK_VALUES = 1 << 17  # What is being interleaved stays in cache.


def unused_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def named(names: Sequence[str], vectors: NDArray[Any] | None) -> dict[str, Column]:
    return {} if vectors is None else dict(zip(names, vectors.T, strict=True))


def split(name: str, values: NDArray[Any]) -> dict[str, Column]:
    """The one column under its name, or several as name_0, name_1 and so on."""
    if values.ndim == 1:
        return {name: values}
    table = values.reshape(len(values), math.prod(values.shape[1:]))
    return {f"{name}_{i}": column for i, column in enumerate(table.T)}


def check_numeric(features: Mapping[str, NDArray[Any]], kind_of_file: str) -> None:
    for name, values in features.items():
        if values.dtype.kind in "SU":
            raise ValueError(
                f"{kind_of_file} cannot hold the strings of {name!r}; write .csv or .npz"
            )


def blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK_VALUES // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def write_lines(file: BinaryIO, line: str, columns: Sequence[Column]) -> None:
    """Fill in a %-format for each row. "%s" gives a float the shortest digits that are exact."""
    for block in blocks(len(columns[0]), len(columns)):
        table = np.empty((block.stop - block.start, len(columns)), object)
        for i, column in enumerate(columns):
            table[:, i] = column[block]
        file.write((line * len(table) % tuple(table.ravel().tolist())).encode())


def write_records(file: BinaryIO, columns: Sequence[Column]) -> None:
    """Interleave the columns, little-endian and with no padding."""
    layout = np.dtype([("", each.dtype.newbyteorder("<"), each.shape[1:]) for each in columns])
    for block in blocks(len(columns[0]), len(columns)):
        records = np.empty(block.stop - block.start, layout)
        for field, column in zip(layout.names or (), columns, strict=True):
            records[field] = column[block]
        file.write(records.data)
