"""NumPy's .npz: a zip of named arrays."""

import contextlib
import errno
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from octvox.io.arrays import ArrayHeader, read_array_header
from octvox.io.assembly import assemble
from octvox.io.cloud import PointCloud
from octvox.io.named import Key, choose

# The most that each way of packing can expand.
_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# zipfile raises RuntimeError for a password, and for a feature that it lacks.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, OverflowError)


def read_npz(path: str, key: Key = None) -> PointCloud:
    with _opened(path) as (archive, headers):
        choice = choose(headers, key)
        arrays = {name: _load(archive, name, choice.item) for name in choice.names}
    return assemble(choice, arrays)


def read_arrays(path: str) -> dict[str, NDArray[Any]]:
    """Every array in the file by name, but for any that are pickled."""
    with _opened(path) as (archive, headers):
        plain = [name for name, header in headers.items() if not header.dtype.hasobject]
        return {name: _load(archive, name, ()) for name in plain}


@contextlib.contextmanager
def _opened(path: str) -> Iterator[tuple[zipfile.ZipFile, dict[str, ArrayHeader]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = os.path.getsize(path)
            headers = {
                entry.filename.removesuffix(".npy"): _checked_header(archive, entry, size)
                for entry in archive.infolist()
                if entry.filename.endswith(".npy")
            }
            yield archive, headers
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # A seek out of the file.
            raise
        raise ValueError(f"it is cut short, damaged or no zip archive ({error})") from error


def _checked_header(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: int) -> ArrayHeader:
    name = entry.filename.removesuffix(".npy")
    if entry.compress_type not in _EXPANSION:
        raise ValueError(f"{name!r} is compressed in a way that NumPy does not write")
    if entry.file_size > min(entry.compress_size, size) * _EXPANSION[entry.compress_type]:
        raise ValueError(f"{name!r} promises {entry.file_size} bytes, more than the file can hold")
    with archive.open(entry) as file:
        header = read_array_header(file)
        held = entry.file_size - file.tell()
    if header.nbytes != held and not header.dtype.hasobject:
        raise ValueError(f"the header of {name!r} {header.miscounted(held)}")
    return header


def _load(archive: zipfile.ZipFile, name: str, index: tuple[int, ...]) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as file:
        array: NDArray[Any] = npy.read_array(file, allow_pickle=False)
    return array[index].copy() if index else array  # A view would keep the whole batch.
