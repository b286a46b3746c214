"""Decompressing any stretch of a LAZ file's points."""

import contextlib
import io
import os
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.backends.threads import may_use_foreign_pool
from octvox.io import las_checks
from octvox.io.las_checks import Chunk
from octvox.io.pieces import ROWS

# Points are decompressed in steps, so memory follows what is there, not what is promised.
_STEP_BYTES = 1 << 27


class Stretch(NamedTuple):
    """Rows `start` to `stop` of some chunks, or of a file that has none."""

    description: bytes
    chunks: list[Chunk]
    start: int
    stop: int
    share: int  # Of the file's bytes.


def stretches(file: BinaryIO, header: Any, rows: int) -> list[Stretch]:
    with _decompressing(header):
        description, chunks = las_checks.check_chunks(file, header)
    if not chunks:
        return [Stretch(description, [], 0, header.point_count, os.fstat(file.fileno()).st_size)]
    found = []
    for group, points in _grouped(chunks, rows):
        # A chunk decodes only from its start, so cutting up a long one would take quadratic time.
        step = points if points > ROWS else rows
        size = sum(chunk.size for chunk in group)
        for start in range(0, points, step):
            stop = min(start + step, points)
            found.append(Stretch(description, group, start, stop, size * (stop - start) // points))
    return found


def decompress(file: BinaryIO, header: Any, stretch: Stretch) -> NDArray[Any]:
    import lazrs

    layout = header.point_format.dtype()
    if stretch.stop == 0:
        return np.empty(0, layout)
    step = max(1, _STEP_BYTES // layout.itemsize)
    parts = []
    with _decompressing(header):
        file.seek(header.offset_to_point_data)
        source = _excerpt(file, stretch) if stretch.chunks else file
        # The threaded decompressor sets aside room for whole chunks.
        threaded = (
            len(stretch.chunks) > 1
            and max(chunk.points for chunk in stretch.chunks) <= step
            and may_use_foreign_pool()
        )
        kind = lazrs.ParLasZipDecompressor if threaded else lazrs.LasZipDecompressor
        decompressor = kind(source, stretch.description)
        for done in range(0, stretch.stop, step):
            parts.append(np.empty(min(step, stretch.stop - done), layout))
            decompressor.decompress_many(parts[-1].view(np.uint8))
    return (parts[0] if len(parts) == 1 else np.concatenate(parts))[stretch.start :]


def _grouped(chunks: list[Chunk], rows: int) -> Iterator[tuple[list[Chunk], int]]:
    """Runs of chunks with at most `rows` points, or single larger ones, and their points."""
    group: list[Chunk] = []
    points = 0
    for chunk in chunks:
        if group and points + chunk.points > rows:
            yield group, points
            group, points = [], 0
        group.append(chunk)
        points += chunk.points
    yield group, points


def _excerpt(file: BinaryIO, stretch: Stretch) -> BinaryIO:
    """The chunks as a stream of their own. lazrs cannot seek among chunks of different sizes."""
    import lazrs

    stream = io.BytesIO()
    stream.write(struct.pack("<q", 8 + sum(chunk.size for chunk in stretch.chunks)))
    for chunk in stretch.chunks:
        file.seek(chunk.offset)
        stream.write(file.read(chunk.size))
    table = [(chunk.points, chunk.size) for chunk in stretch.chunks]
    lazrs.write_chunk_table(stream, table, lazrs.LazVlr(stretch.description))
    stream.seek(0)
    return stream


@contextlib.contextmanager
def _decompressing(header: Any) -> Iterator[None]:
    import lazrs

    try:
        yield
    except BaseException as error:
        # A panic in the decompressor has no class that can be imported.
        if not isinstance(error, lazrs.LazrsError) and type(error).__name__ != "PanicException":
            raise
        raise las_checks.damaged(header, str(error)) from error
