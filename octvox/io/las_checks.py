"""Holding a LAS or LAZ file's header to what the file really contains.

laspy and lazrs believe its counts: a wrong one loses points, or hangs or aborts the process.
"""

import os
import struct
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple

_RECORD_HEADER_BYTES, _EXTENDED_HEADER_BYTES = 54, 60
_MOST_EXTENDED = 10_000  # Real files have a few, and any stretch of zeros passes for more.
_UNCHUNKED, _LAYERED = 1, 3  # Kinds of compressor.


class Chunk(NamedTuple):
    """Points that were compressed together."""

    offset: int
    size: int
    points: int


def check_preamble(file: BinaryIO) -> None:
    """The part before the points. Leaves the file at its start."""
    start = file.read(104)
    file.seek(0)
    if len(start) == 104 and start.startswith(b"LASF"):
        data_offset, records = struct.unpack_from("<II", start, 96)
        if not _RECORD_HEADER_BYTES * records <= data_offset <= _size(file):
            raise ValueError(
                f"its header promises {records} records in the {data_offset} bytes before the "
                f"points, but the file has {_size(file)} bytes"
            )


def extended_records(file: BinaryIO, header: Any) -> Iterator[tuple[bytes, int, int, int]]:
    """The owner, kind, offset and size of each record after the points."""
    offset = header.start_of_first_evlr
    for held in range(header.number_of_evlrs):
        size = _EXTENDED_HEADER_BYTES
        if header.offset_to_point_data <= offset <= _size(file) - size and held < _MOST_EXTENDED:
            file.seek(offset)
            owner, kind, length = struct.unpack("<2x16sHQ", file.read(28))
            size += length
            if offset + size <= _size(file):
                yield owner.split(b"\0")[0], kind, offset, size
                offset += size
                continue
        raise ValueError(
            f"its header promises {header.number_of_evlrs} records after the points, but only "
            f"{held} can be read"
        )


def point_count(file: BinaryIO, header: Any) -> int:
    """Of a file that is not compressed."""
    later_sections = [header.start_of_waveform_data_packet_record]
    later_sections += [header.start_of_first_evlr] if header.number_of_evlrs else []
    end = min([_size(file), *filter(None, later_sections)])
    held, left_over = divmod(max(0, end - header.offset_to_point_data), header.point_format.size)
    # Whole records past the count are points that a writer failed to count. Anything else pads.
    if held < header.point_count or (held > header.point_count and not left_over):
        raise _miscounted(header, held)
    return int(header.point_count)


def check_chunks(file: BinaryIO, header: Any) -> tuple[bytes, list[Chunk]]:
    """The description of the compression, and the chunks that hold points, if it has chunks."""
    import lazrs

    records = header.vlrs.get("LasZipVlr")
    if not records:
        raise damaged(header, "no record says how it is compressed")
    description: bytes = records[0].record_data
    compression = lazrs.LazVlr(description)
    if compression.item_size() != header.point_format.size:
        raise damaged(header, "its points have two different sizes")
    if description[0] == _UNCHUNKED:
        return description, []

    data_start = header.offset_to_point_data
    table_start = _read_number(file, data_start, "<q")
    if table_start == -1:  # A writer that could not seek back puts the place at the end.
        table_start = _read_number(file, _size(file) - 8, "<q")
    room = table_start - data_start
    if (
        room < 8
        or table_start + 8 > _size(file)
        or _read_number(file, table_start + 4, "<I") > room
    ):
        raise damaged(header, "its table of chunks is missing")
    file.seek(data_start)
    chunks = lazrs.read_chunk_table(file, compression)
    if sum(size for _, size in chunks) > room:
        raise damaged(header, "its chunks are larger than the file")

    starts = list(accumulate((size for _, size in chunks), initial=data_start + 8))
    if description[0] == _LAYERED:
        for start, (_, size) in zip(starts, chunks, strict=False):
            if size > header.point_format.size and not _layers_add_up(file, header, start, size):
                raise damaged(header, "the layers of a chunk do not add up")

    # Chunks of a fixed size all claim to be full, so the last may hold fewer.
    counts = [count for count, _ in chunks]
    most = sum(counts)
    least = most if compression.uses_variable_size_chunks() else sum(counts[:-1])
    # An empty file may have one empty chunk, too small for even a first, uncompressed point.
    uncounted = header.point_count == 0 and any(
        size > compression.item_size() for _, size in chunks
    )
    if uncounted or not least <= header.point_count <= most:
        held = most if least == most else f"{least} to {most}"
        raise _miscounted(header, held)
    if counts:
        counts[-1] -= most - header.point_count
    return description, [
        Chunk(start, size, count)
        for start, (_, size), count in zip(starts, chunks, counts, strict=False)
        if count
    ]


def damaged(header: Any, cause: str) -> ValueError:
    return ValueError(
        f"its header promises {header.point_count} points, but its compressed data is cut short "
        f"or damaged ({cause})"
    )


def _miscounted(header: Any, held: int | str) -> ValueError:
    return ValueError(f"its header promises {header.point_count} points, but it holds {held}")


def _layers_add_up(file: BinaryIO, header: Any, start: int, size: int) -> bool:
    """A chunk is its first point, its count, the size of each layer, and then the layers."""
    place, layers = start + header.point_format.size + 4, 0
    while place + layers < start + size:
        layers += _read_number(file, place, "<I")
        place += 4
    return bool(place + layers == start + size)


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def _read_number(file: BinaryIO, offset: int, layout: str) -> int:
    file.seek(offset)
    number: int = struct.unpack(layout, file.read(struct.calcsize(layout)))[0]
    return number
