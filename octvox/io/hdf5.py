"""HDF5, through h5py: only what is really stored in the file itself."""

import contextlib
import errno
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from octvox.io.arrays import ArrayHeader
from octvox.io.assembly import assemble
from octvox.io.cloud import PointCloud
from octvox.io.hdf5_chunks import check_filtered_chunks, check_plain_chunks
from octvox.io.named import Choice, Key, choose
from octvox.io.pieces import Piece, split_rows

HDF5_SUFFIXES = (".h5", ".hdf5")
FORMAT_ATTRIBUTE = "octvox_format"  # Only a file from `save` has it.

# A dataset may leave this much unwritten, to be filled in on reading.
_UNWRITTEN_BYTES = 1 << 20
_EXPANSION = 2048  # Twice the most that gzip can reach.
_DAMAGE = (OSError, KeyError, RuntimeError, TypeError, OverflowError)


@contextlib.contextmanager
def opened(path: str) -> Iterator[Any]:
    """An h5py.File to read, whose errors about damaged contents become ValueError."""
    import h5py

    try:
        with h5py.File(path, "r") as file:
            yield file
    except _DAMAGE as error:
        # Damage has no error number, unless it led to a seek out of the file.
        if getattr(error, "errno", None) not in (None, errno.EINVAL, errno.EOVERFLOW):
            raise
        raise ValueError(f"it is cut short, damaged or not HDF5 ({error})") from error


def plain_dataset(group: Any, name: str) -> Any:
    """The h5py.Dataset of that name, if it is numbers that the file itself holds."""
    dataset = _stored_dataset(group, name)
    if dataset.dtype.kind not in "biufc":
        raise ValueError(f"{name!r} must hold numbers, not {dataset.dtype}")
    check_plain_chunks(dataset, name)
    check_filtered_chunks(dataset, name)
    return dataset


def is_stored(path: str) -> bool:
    """Whether the file is a grid or a tree from `save`."""
    with opened(path) as file:
        return FORMAT_ATTRIBUTE in file.attrs


def read_hdf5(path: str, key: Key = None) -> PointCloud | None:
    """None if the file `is_stored`. Opening is much of the cost of a small file."""
    with opened(path) as file:
        if FORMAT_ATTRIBUTE in file.attrs and key is None:
            return None
        choice = choose(_Members(file), key)
        return _read_rows(_checked_datasets(file, choice), choice, 0, choice.rows)


def hdf5_pieces(path: str, rows: int, key: Key = None) -> list[Piece]:
    with opened(path) as file:
        choice = choose(_Members(file), key)
        datasets = _checked_datasets(file, choice).values()
        clouds = next(iter(datasets)).shape[0] if choice.item else 1
        size = sum(dataset.id.get_storage_size() for dataset in datasets) // clouds
    rows = max(choice.rows, 1) if "faces" in choice.roles else rows
    return split_rows(partial(_read_piece, path, choice), choice.rows, size, rows)


def _read_piece(path: str, choice: Choice, start: int, stop: int) -> PointCloud:
    with opened(path) as file:
        return _read_rows(_datasets(file, choice), choice, start, stop)


def _read_rows(datasets: dict[str, Any], choice: Choice, start: int, stop: int) -> PointCloud:
    arrays = {}
    for name, dataset in datasets.items():
        is_faces = name == choice.roles.get("faces")
        selection = *choice.item, slice(None) if is_faces else slice(start, stop)
        check_filtered_chunks(dataset, name, selection)
        arrays[name] = dataset[selection]
        if not is_faces and len(arrays[name]) < stop - start:
            raise ValueError("it became shorter while it was being read")
    return assemble(choice, arrays)


def _checked_datasets(file: Any, choice: Choice) -> dict[str, Any]:
    """This walks each index, so it is done once for a file and not for every piece."""
    datasets = _datasets(file, choice)
    for name, dataset in datasets.items():
        check_plain_chunks(dataset, name)
    return datasets


def _datasets(file: Any, choice: Choice) -> dict[str, Any]:
    group = file
    for name in choice.group:
        group = _member(group, name)
    return {name: _stored_dataset(group, name) for name in choice.names}


def _member(group: Any, path: str) -> Any:
    """Each step is checked, since h5py would follow a link part of the way along a path."""
    import h5py

    for name in path.split("/"):
        link = group.get(name, getlink=True) if isinstance(group, h5py.Group) else None
        if link is None:
            raise ValueError(f"it has no {path!r}")
        if not isinstance(link, h5py.HardLink):
            raise ValueError(f"{path!r} is a link, and links are not followed")
        group = group[name]
    return group


def _stored_dataset(group: Any, name: str) -> Any:
    import h5py

    dataset = _member(group, name)
    if not isinstance(dataset, h5py.Dataset) or dataset.shape is None:
        raise ValueError(f"{name!r} is not an array")
    settings = dataset.id.get_create_plist()
    if settings.get_layout() == h5py.h5d.VIRTUAL or settings.get_external_count():
        raise ValueError(f"{name!r} is stored in other files, which are not opened")
    stored = min(dataset.id.get_storage_size(), h5py.h5i.get_file_id(dataset.id).get_filesize())
    most = stored * (_EXPANSION if settings.get_nfilters() else 2) + _UNWRITTEN_BYTES
    # A chunk is read whole, and may be larger than its dataset.
    for shape in [dataset.shape, dataset.chunks or ()] if dataset.size else []:
        if (promised := math.prod(shape) * dataset.dtype.itemsize) > most:
            raise ValueError(
                f"{name!r} promises the shape {shape}, or {promised} bytes, but it holds {stored}"
            )
    return dataset


class _Members(Mapping[str, Any]):
    """A group as `choose` sees it. Members are opened on demand, as there may be thousands."""

    def __init__(self, group: Any) -> None:
        self._group = group

    def __getitem__(self, name: str) -> Any:
        import h5py

        member = _member(self._group, name)
        if isinstance(member, h5py.Group):
            return _Members(member)
        return ArrayHeader(getattr(member, "shape", None) or (), False, member.dtype)

    def __contains__(self, name: object) -> bool:
        return bool(self._group.id.links.exists(str(name).encode()))

    def __iter__(self) -> Iterator[str]:
        # h5py gives bytes for a name that is not UTF-8.
        for name in self._group:
            if not isinstance(name, str):
                raise ValueError(f"the name {name!r} is not UTF-8")
            yield name

    def __len__(self) -> int:
        return len(self._group)
