"""Records to HDF5 and back."""

from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from octvox.io.hdf5 import opened, plain_dataset
from octvox.io.stored.record import Record
from octvox.version import __version__

FORMAT = 1

_CHUNK_BYTES = 1 << 20


def write_records(file: BinaryIO, records: Iterable[Record]) -> None:
    """Their arrays end to end, with the attributes of the last."""
    import h5py

    target = _Unfailing(file)
    # From 1.10 on, HDF5 has a checksum for each of its own structures.
    with h5py.File(target, "w", libver=("v110", "v110"), track_order=True) as root:
        for record in records:
            for name, values in record.arrays.items():
                dataset = root[name] if name in root else _new_dataset(root, name, values)
                held = len(dataset)
                dataset.resize(held + len(values), axis=0)
                if values.size:
                    dataset[held:] = values
                target.raise_if_failed()
        versions = {"octvox_format": FORMAT, "octvox_version": __version__}
        for name, value in (versions | record.attributes).items():
            # Strings of a fixed length lie under a checksum, and the others do not.
            root.attrs[name] = np.bytes_(value) if isinstance(value, str) else value
    target.raise_if_failed()


def _new_dataset(root: Any, name: str, first: NDArray[Any]) -> Any:
    row = [max(size, 1) for size in first.shape[1:]]
    rows = min(_CHUNK_BYTES // (first.itemsize * int(np.prod(row))), len(first))
    return root.create_dataset(
        name,
        (0, *first.shape[1:]),
        first.dtype,
        maxshape=(None, *row),
        chunks=(max(rows, 1), *row),
        fletcher32=True,
    )


def read_record(path: str) -> Record:
    with opened(path) as root:
        if "octvox_format" not in root.attrs:
            raise ValueError("it is not from octvox.save; for a cloud, use octvox.read")
        record = Record(dict(root.attrs), {})
        if (version := record.numbers("octvox_format", np.int64)) != FORMAT:
            raise ValueError(f"it has format {version}, and octvox {__version__} reads {FORMAT}")
        for name in root:
            values = np.asarray(plain_dataset(root, name)[()])
            record.arrays[name] = values.astype(values.dtype.newbyteorder("="), copy=False)
    return record


class _Unfailing:
    """HDF5 crashes the process once a write has failed, so the error is kept from it."""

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
