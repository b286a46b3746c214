"""Quick, Draw!'s files, simplified or raw: a JSON object on each line."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

from octvox.datasets.sketches.drawing import Drawing


class Record(NamedTuple):
    """A drawing, its `word` or else "", and its line in the file, from 1."""

    drawing: Drawing
    word: str
    line: int


def is_ndjson(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".ndjson")


def read_drawings(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Each drawing of a .ndjson file, a line at a time.

    Raises:
        OSError: The file cannot be opened.
        ValueError: It has no drawings, or a line that is neither blank nor a drawing.
    """
    record = None
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if not (text := line.decode("utf-8-sig").strip()):
                    continue
                record = _record(text, number)
            except ValueError as error:
                raise ValueError(f"cannot read {path}, line {number}: {error}") from error
            yield record
    if record is None:
        raise ValueError(f"{path} holds no drawings")


def _record(text: str, line: int) -> Record:
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one whole JSON object (column {error.colno})") from error
    if not isinstance(fields, dict) or "drawing" not in fields:
        raise ValueError('it must be an object with a "drawing"')
    if not isinstance(word := fields.get("word", ""), str):
        raise ValueError(f'its "word" must be text, not {json.dumps(word)}')
    return Record(Drawing.of(fields["drawing"]), word.strip(), line)
