"""Records to HDF5.

HDF5 crashes the process once a call to its file has failed. So a full disk and Ctrl-C are kept
from it, and raised between its calls.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io.hdf5 import FORMAT_ATTRIBUTE
from octvox.io.stored.record import FORMAT, Record
from octvox.io.stored.signals import signals_held
from octvox.version import __version__

_CHUNK_BYTES = 1 << 20
_FEWEST_ROWS = 256  # In a chunk. A grid's first part may be far smaller than the rest.
_STEP_BYTES = 1 << 26  # Ctrl-C waits for one step.


def write_records(file: BinaryIO, records: Iterable[Record]) -> None:
    """Their arrays end to end, with the attributes of the last."""
    import h5py

    target, remaining = _Unfailing(file), iter(records)
    attributes: dict[str, Any] = {FORMAT_ATTRIBUTE: FORMAT, "octvox_version": __version__}
    # From 1.10 on, HDF5 has a checksum for each of its own structures.
    options = {"libver": ("v110", "v110"), "track_order": True}
    with signals_held() as gate, h5py.File(target, "w", **options) as root:
        while record := gate.open_during(lambda: next(remaining, None)):
            attributes |= record.attributes
            for name, values in record.arrays.items():
                for rows in np.array_split(values, values.nbytes // _STEP_BYTES + 1):
                    _append(root, name, rows)
                    gate.open_during(target.raise_if_failed)
        for name, value in attributes.items():
            # Strings of a fixed length lie under a checksum, and the others do not.
            root.attrs[name] = np.bytes_(value) if isinstance(value, str) else value
    target.raise_if_failed()


def _append(root: Any, name: str, values: NDArray[Any]) -> None:
    dataset = root[name] if name in root else _new_dataset(root, name, values)
    held = len(dataset)
    dataset.resize(held + len(values), axis=0)
    if values.size:
        dataset[held:] = values


def _new_dataset(root: Any, name: str, first: NDArray[Any]) -> Any:
    row = [max(size, 1) for size in first.shape[1:]]
    rows = min(_CHUNK_BYTES // (first.itemsize * math.prod(row)), max(len(first), _FEWEST_ROWS))
    return root.create_dataset(
        name,
        (0, *first.shape[1:]),
        first.dtype,
        maxshape=(None, *row),
        chunks=(max(rows, 1), *row),
        fletcher32=True,
    )


class _Unfailing:
    """A file that keeps its first error for later."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._file, name)

        def call(*arguments: Any) -> Any:
            try:
                return method(*arguments)
            except OSError as error:
                self._error = self._error or error
                return 0

        return call

    def raise_if_failed(self) -> None:
        if self._error is not None:
            raise self._error
