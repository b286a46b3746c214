"""Refusing an HDF5 chunk that is shorter than its shape.

HDF5 itself reads on past such a chunk's end, and gives whatever lies in memory there as data.
"""

import itertools
import math
import zlib
from typing import Any

_DEFLATE, _SHUFFLE, _CHECKSUM, _LZF = 1, 2, 3, 32000
_CHECKSUM_BYTES = 4


def check_plain_chunks(dataset: Any, name: str) -> None:
    """All those of an h5py.Dataset that has no filters, by the sizes in its index."""
    if dataset.chunks and not _filters(dataset):
        sizes: set[int] = set()
        dataset.id.chunk_iter(lambda chunk: sizes.add(chunk.size))
        _check_size(min(sizes, default=None), _chunk_bytes(dataset), name)


def check_filtered_chunks(dataset: Any, name: str, selection: tuple[int | slice, ...] = ()) -> None:
    """Those that `dataset[selection]` reads, by decoding them."""
    if not ((shape := dataset.chunks) and (filters := _filters(dataset))):
        return
    needed = _chunk_bytes(dataset)
    starts = [range(0, *pair) for pair in zip(dataset.shape, shape, strict=True)]
    for axis, part in enumerate(selection):
        span = part if isinstance(part, slice) else slice(part, part + 1)
        first, stop, _ = span.indices(dataset.shape[axis])
        starts[axis] = range(first - first % shape[axis], stop, shape[axis])
    for corner in itertools.product(*starts) if dataset.size else []:
        try:
            skipped, data = dataset.id.read_direct_chunk(corner)
        except RuntimeError:  # It was never written, or HDF5 cannot read it either.
            continue
        applied = [code for place, code in enumerate(filters) if not skipped >> place & 1]
        _check_size(_decoded_size(data, applied, needed), needed, name)


def _filters(dataset: Any) -> list[int]:
    settings = dataset.id.get_create_plist()
    return [settings.get_filter(place)[0] for place in range(settings.get_nfilters())]


def _chunk_bytes(dataset: Any) -> int:
    return int(math.prod(dataset.chunks) * dataset.id.get_type().get_size())


def _check_size(held: int | None, needed: int, name: str) -> None:
    if held is not None and held < needed:
        raise ValueError(f"{name!r} is damaged: a chunk of {needed} bytes holds {held}")


def _decoded_size(data: bytes, filters: list[int], needed: int) -> int | None:
    """None after a filter that only HDF5 can undo. Data that cannot be decoded has no bytes."""
    import lzf

    most = needed + _CHECKSUM_BYTES * len(filters)
    for place, code in reversed(list(enumerate(filters))):
        try:
            if code == _CHECKSUM:
                data = data[:-_CHECKSUM_BYTES]
            elif code == _DEFLATE:
                data = zlib.decompressobj().decompress(data, most)
            elif code == _LZF:
                data = lzf.decompress(data, most) or b""
            elif code != _SHUFFLE or not set(filters[:place]) <= {_CHECKSUM}:
                return None
        except zlib.error, ValueError:
            return 0
    return len(data)
