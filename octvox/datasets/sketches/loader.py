"""A folder of Quick, Draw!'s .ndjson files as a data set."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from octvox.datasets.dataset import Dataset, Lazy, Split
from octvox.datasets.files import fifth_of
from octvox.datasets.folders import entries
from octvox.datasets.sketches.drawing import Drawing
from octvox.datasets.sketches.ndjson import Record, is_ndjson, read_drawings


def load_sketches(folder: Path) -> Dataset | None:
    """The classes are the drawings' words, and the last fifth of each is the test split."""
    files = [file for file in entries(folder) if is_ndjson(file) and not file.is_dir()]
    if not files:
        return None
    pad, by_word = _Pad(), defaultdict[str, array[int]](lambda: array("q"))
    spellings: dict[str, str] = {}
    for file in files:
        for record in read_drawings(file):
            if not record.word:
                raise ValueError(f'cannot read {file}, line {record.line}: it has no "word"')
            word = spellings.setdefault(record.word.casefold(), record.word)
            by_word[word].append(pad.add(file, record))

    classes = tuple(sorted(by_word, key=str.casefold))
    members = [np.asarray(by_word[word]) for word in classes]
    train, test = zip(*(np.split(m, [len(m) - fifth_of(len(m))]) for m in members), strict=True)

    def split(by_class: Sequence[Sequence[int]]) -> Split:
        numbers = array("q", np.concatenate(by_class))
        labels = np.repeat(range(len(classes)), list(map(len, by_class)))
        return Split(Lazy(pad.drawing, numbers), labels, Lazy(pad.name, numbers))

    return Dataset(folder.resolve().name, classes, split(train), split(test))


class _Pad:
    """Drawings end to end. There may be millions, and an object for each would triple the room."""

    def __init__(self) -> None:
        self._bytes, self._ends = bytearray(), array("q", [0])
        self._files, self._lines = list[Path](), array("q")

    def add(self, file: Path, record: Record) -> int:
        """Gives the drawing's number."""
        self._bytes += record.drawing.rows.tobytes()
        self._ends.append(len(self._bytes))
        self._files.append(file)
        self._lines.append(record.line)
        return len(self._lines) - 1

    def drawing(self, number: int) -> Drawing:
        own = self._bytes[self._ends[number] : self._ends[number + 1]]
        return Drawing(np.frombuffer(own, np.uint8).reshape(-1, 3))

    def name(self, number: int) -> str:
        return f"{self._files[number].name}:{self._lines[number]}"
