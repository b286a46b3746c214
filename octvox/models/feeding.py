"""From a split to the batches that a model takes."""

import itertools
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from octvox.datasets.dataset import Item, Split
from octvox.datasets.sketches.drawing import Drawing
from octvox.io.cloud import PointCloud
from octvox.models.model import Batch, Model, padded_size
from octvox.progress import progress_bar

_AHEAD = 4


class Example(NamedTuple):
    """An item as its model prepared it, with its labels and a checksum of both as they came."""

    prepared: Any
    truth: NDArray[np.int64]
    checksum: int


class Lesson(NamedTuple):
    """What a step takes: (T,) labels, -1 where there is none, and a segmenter's row for each."""

    inputs: Any
    labels: NDArray[np.int32]
    rows: NDArray[np.int32] | None


def prepare(model: Model, item: Item, name: str) -> Any:
    if isinstance(item, Drawing) and not model.reads_drawings:
        raise ValueError(f"{name}: it is a drawing, which only the sketch model takes")
    try:
        return model.prepare(item)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def example(model: Model, split: Split, row: int, classes: int) -> Example:
    item, name = split.items[row], split.names[row]
    truth = split.truth(row, item)
    if ((truth < -1) | (truth >= classes)).any():
        raise ValueError(
            f"{name} has labels from {truth.min()} to {truth.max()}, not -1 to {classes - 1}"
        )
    prepared, checksum = prepare(model, item, name), zlib.crc32(truth.tobytes())
    for array in _arrays_of(item):
        if array is not None:
            checksum = zlib.crc32(np.asarray(array).tobytes(), checksum)
    return Example(prepared, truth, checksum)


def _arrays_of(item: Item) -> list[Any]:
    if isinstance(item, PointCloud):
        return [item.points, item.normals, item.faces]
    return [item.rows if isinstance(item, Drawing) else item]


def examples(model: Model, split: Split, classes: int, progress: bool) -> list[Example]:
    found = []
    with progress_bar("Loading", len(split), progress) as advance:
        for row in range(len(split)):
            found.append(example(model, split, row, classes))
            advance(1)
    return found


def lesson(model: Model, chosen: Sequence[Example], rng: np.random.Generator) -> Lesson:
    batch = model.encode([each.prepared for each in chosen], rng, 0)
    labels = np.concatenate([each.truth for each in chosen]).astype(np.int32)
    if batch.lookup is None:
        return Lesson(batch.inputs, labels, None)
    rows = np.concatenate(batch.lookup).astype(np.int32)
    labels[rows < 0] = -1
    padding = 0, padded_size(len(rows)) - len(rows)
    return Lesson(batch.inputs, np.pad(labels, padding, constant_values=-1), np.pad(rows, padding))


def full_batch(model: Model, prepared: Sequence[Any], size: int, view: int) -> Batch:
    """Topped up with repeats, so that the last batch has the shape of the others."""
    return model.encode(list(itertools.islice(itertools.cycle(prepared), size)), None, view)


def in_runs(count: int, size: int) -> list[range]:
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def prefetched[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """`map`, on one thread that runs a little ahead."""
    with ThreadPoolExecutor(1) as pool:
        futures = (pool.submit(work, job) for job in jobs)
        waiting = deque(itertools.islice(futures, _AHEAD))
        while waiting:
            waiting.extend(itertools.islice(futures, 1))
            yield waiting.popleft().result()
