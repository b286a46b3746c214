"""The lines of a text, left as bytes for the compiled parser. See csrc/bindings/text.cpp."""

import codecs
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from octvox.backends.compiled import import_compiled
from octvox.backends.threads import get_num_threads

type Bytes = bytes | memoryview

_LINE = re.compile(rb"[^\r\n]*")
_EQUAL_SHARES = np.empty(0, np.int64)


@functools.cache
def compiled_parser() -> ModuleType | None:
    try:
        return import_compiled("_native")
    except ImportError:
        return None


@dataclass(frozen=True, eq=False)
class Rows:
    """Each row runs from its start to the end of that line."""

    data: Bytes
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, data: Bytes, start: int = 0, separator: str = " ") -> Rows:
        """The lines that are not blank, less their indent. A tab is blank unless it separates."""
        start += 3 * (data[start : start + 3] == codecs.BOM_UTF8)
        if parser := compiled_parser():
            codes = np.frombuffer(data, np.uint8)
            return cls(data, parser.find_rows(get_num_threads(), codes, start, separator))
        filled = re.compile(rb"[^ \r\n][^\r\n]*" if separator == "\t" else rb"[^ \t\r\n][^\r\n]*")
        return cls(data, np.fromiter(map(re.Match.start, filled.finditer(data, start)), np.int64))

    @classmethod
    def of_lines(cls, lines: list[str]) -> Rows:
        """Blank lines are rows too."""
        data = "\n".join(["", *lines]).encode()
        return cls(data, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice | NDArray[Any]) -> Rows:
        return Rows(self.data, self.starts[which])

    def __iter__(self) -> Iterator[str]:
        return map(self._line_at, self.starts.tolist())

    def line(self, index: int) -> str:
        return self._line_at(self.starts[index])

    def after(self, keyword: str) -> Rows:
        """What follows the keyword, in any case, in the rows that begin with it."""
        codes, starts = self._codes, self.starts
        starts = starts[starts + len(keyword) <= len(codes)]
        for letter in keyword.encode():
            starts = starts[codes[starts] | 0x20 == letter] + 1
        following = codes.take(starts, mode="clip")
        goes_on = ((following | 0x20) - np.uint8(ord("a")) < 26) | (following == ord("_"))
        return Rows(self.data, starts[~goes_on | (starts == len(codes))])

    def table(
        self,
        width: int,
        dtype: DTypeLike = np.float64,
        separator: str = " ",
        mark: str = ".",
        *,
        by_column: bool = False,
    ) -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
        """The rows as float32, float64 or int64, and which of them the compiled parser refused.

        None if there is no such parser, or the text is too short to hold so many values.
        """
        if not compiled_parser() or len(self) * width > len(self.data) + 1:
            return None
        values = np.empty((width, len(self)) if by_column else (len(self), width), dtype)
        refused = self._call("parse_rows", separator, mark, values, _EQUAL_SHARES, by_column)
        return values.T if by_column else values, refused

    def ragged(self, dtype: DTypeLike) -> tuple[NDArray[np.int64], NDArray[Any]] | None:
        """Each row's length and all the values, or None unless the compiled parser takes them."""
        if not compiled_parser():
            return None
        lengths = self._call("count_words")
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        values = np.empty(bounds[-1], dtype)
        refused = self._call("parse_rows", " ", ".", values, bounds, False)
        return None if refused.any() else (lengths, values)

    @property
    def _codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8)

    def _call(self, name: str, *arguments: object) -> Any:
        function = getattr(compiled_parser(), name)
        return function(get_num_threads(), self._codes, self.starts, *arguments)

    def _line_at(self, start: int) -> str:
        line = _LINE.match(self.data, start)
        return str(line[0], "utf-8", "replace") if line else ""
