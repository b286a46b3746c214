"""MNIST's own files, in the IDX format."""

import gzip
import math
import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# As in train-images-idx3-ubyte.gz and t10k-labels.idx1-ubyte.
_NAME = re.compile(
    r"(train|t10k|test)[-_.](images|labels)[-_.]idx[13][-_.]ubyte(?:\.gz)?",
    re.IGNORECASE,
)
_UNSIGNED_BYTES = b"\0\0\x08"
_MOST_BYTES = 1 << 31


def read_idx(path: str | os.PathLike[str]) -> NDArray[np.uint8]:
    """The bytes in an IDX file, gzipped or not, in the shape that it gives."""
    with open(path, "rb") as stored:
        # By contents, since browsers unpack a download and leave its name.
        file = gzip.GzipFile(fileobj=stored) if stored.peek(2)[:2] == b"\x1f\x8b" else stored
        try:
            magic = file.read(4)
            if magic[:3] != _UNSIGNED_BYTES or len(magic) < 4:
                raise ValueError("it is not an IDX file of unsigned bytes")
            shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
            if (size := math.prod(shape)) > _MOST_BYTES:
                raise ValueError(f"its shape {shape} is over the limit of {_MOST_BYTES:,} bytes")
            values = file.read(size + 1)
            if len(values) != size:
                fault = "is cut short of" if len(values) < size else "runs past"
                raise ValueError(f"it {fault} its shape {shape}")
            return np.frombuffer(values, np.uint8).reshape(shape).copy()
        except (struct.error, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"cannot read {path}: it is cut short or damaged ({error})") from error
        except ValueError as error:
            raise ValueError(f"cannot read {path}: {error}") from error


def find_idx(folder: Path) -> dict[tuple[str, str], Path]:
    """The IDX files in a folder, by ("train" or "test", "images" or "labels")."""
    found: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        if (match := _NAME.fullmatch(path.name)) is None:
            continue
        split, kind = match[1].lower().replace("t10k", "test"), match[2].lower()
        # Some archivers unpack each file into a folder of the same name.
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if _NAME.fullmatch(file.name):
                found.setdefault((split, kind), file)
    return found


def read_digits(
    folder: str | os.PathLike[str], split: str
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The (N, 28, 28) images and (N,) labels of "train" or "test", from a folder of IDX files."""
    if split not in ("train", "test"):
        raise ValueError(f"split must be 'train' or 'test', not {split!r}")
    files, arrays = find_idx(Path(folder)), []
    for kind, axes in ("images", 3), ("labels", 1):
        if (path := files.get((split, kind))) is None:
            name = f"{split.replace('test', 't10k')}-{kind}-idx{axes}-ubyte"
            raise FileNotFoundError(f"{folder} has no {name}, gzipped or not")
        arrays.append(read_idx(path))
        if arrays[-1].ndim != axes:
            raise ValueError(f"{path} should hold {kind}, but its shape is {arrays[-1].shape}")
    images, labels = arrays
    if len(images) != len(labels):
        raise ValueError(f"{folder} has {len(images):,} {split} images but {len(labels):,} labels")
    return images, labels
